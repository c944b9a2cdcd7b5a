"""From pixels to slot readings. Imports neither Django nor torch."""
