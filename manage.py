#!/usr/bin/env python
from parkweb.cli import main

if __name__ == "__main__":
    main()
