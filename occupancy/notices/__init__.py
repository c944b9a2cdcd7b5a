"""Tells people and programs of alerts and changes, by email and webhook."""
