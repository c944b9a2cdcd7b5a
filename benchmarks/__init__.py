"""Each module measures one thing: `python -m benchmarks.NAME --help`."""
