"""Alerts: the inbox that every kind shares, and the incidents behind parking alerts."""
