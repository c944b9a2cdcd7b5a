"""Wiring only: settings, addresses, servers and commands."""
