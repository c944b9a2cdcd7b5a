"""Celery's entry points. They carry keys, never pixels."""

from contextlib import suppress

from celery import shared_task
from django.utils import timezone

from occupancy import metrics
from occupancy.editor.proposing import propose_slots
from occupancy.models import Lot
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import capture_frame
from occupancy.vehicles.surveying import survey_viewpoint

capture = shared_task(name="occupancy.capture")(capture_frame)
propose = shared_task(name="occupancy.propose")(propose_slots)


@shared_task(name="occupancy.analyse")
def analyse(viewpoint_id: int) -> None:
    with suppress(Lot.DoesNotExist):  # It was deleted meanwhile.
        analyse_frame(viewpoint_id, timezone.now())


@shared_task(name="occupancy.survey")
def survey(viewpoint_id: int) -> None:
    with suppress(Lot.DoesNotExist), metrics.timed("surveying"):
        survey_viewpoint(viewpoint_id)
