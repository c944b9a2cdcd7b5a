"""Celery's entry points. They carry keys, never pixels."""

from celery import shared_task

from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import capture_frame

capture = shared_task(name="occupancy.capture")(capture_frame)
analyse = shared_task(name="occupancy.analyse")(analyse_frame)
