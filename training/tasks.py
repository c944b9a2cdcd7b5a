"""Celery's entry point for the training queue."""

from celery import shared_task

from training.jobs.supervision import supervise_job

supervise = shared_task(name="training.supervise")(supervise_job)
