"""Rendered lots with exact truth. No Django."""
