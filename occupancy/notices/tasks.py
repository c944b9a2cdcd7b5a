"""Celery's entry points for the delivery queue."""
