"""Each paper's study, on the public data sets: `python -m benchmarks.papers --help`."""
