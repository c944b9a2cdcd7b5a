from parkweb.cli import main

main()
