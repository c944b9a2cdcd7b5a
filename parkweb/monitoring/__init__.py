"""Health, metrics and the status page, for all processes on all hosts."""
