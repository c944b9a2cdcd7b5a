"""The commands that start Parkweb's processes."""
