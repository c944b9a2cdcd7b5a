"""Alerts: the inbox that every kind shares, and the checks of stays, fullness and outages."""
