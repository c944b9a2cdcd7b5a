"""Proposes slots from one camera's frames."""
