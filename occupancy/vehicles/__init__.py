"""The `vehicles` queue: calibrate, find footprints, judge them, and follow them over time."""
