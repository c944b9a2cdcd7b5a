"""Runs jobs exactly once, each in a child process that a worker supervises."""
