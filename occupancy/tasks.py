"""Celery's entry points. They carry keys, never pixels."""

from celery import shared_task
from django.utils import timezone

from occupancy.editor.proposing import propose_slots
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import capture_frame
from occupancy.vehicles.surveying import survey_viewpoint

capture = shared_task(name="occupancy.capture")(capture_frame)
survey = shared_task(name="occupancy.survey")(survey_viewpoint)
propose = shared_task(name="occupancy.propose")(propose_slots)


@shared_task(name="occupancy.analyse")
def analyse(viewpoint_id: int) -> None:
    analyse_frame(viewpoint_id, timezone.now())
