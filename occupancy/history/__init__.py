"""What happened in a lot: rollups, reports, replay and the forecast."""
