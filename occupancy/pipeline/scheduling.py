"""The scheduler: queues what is due. Every claim is a conditional update, so two may run."""

import logging
import threading
from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from occupancy.cameras import polled_sources
from occupancy.models import Camera

logger = logging.getLogger(__name__)

TICK_S = 0.2
# A capture that has not reported back by then is taken for lost.
_CAPTURE_LEASE_S = 30
_PAUSE_AFTER_FAILURE_S = 2


def queue_due_captures(now: datetime) -> None:
    due = Camera.objects.filter(
        is_enabled=True, source__in=polled_sources(), next_capture_at__lte=now
    )
    lease_end = now + timedelta(seconds=_CAPTURE_LEASE_S)
    for key in list(due.order_by("next_capture_at").values_list("pk", flat=True)):
        if due.filter(pk=key).update(next_capture_at=lease_end):
            current_app.send_task("occupancy.capture", (key,), expires=lease_end)


def run_scheduler(stop: threading.Event) -> None:
    """Calls each function of the SCHEDULED_DUTIES setting on every tick, until `stop` is set."""
    duties = [import_string(path) for path in settings.SCHEDULED_DUTIES]
    while not stop.wait(TICK_S):
        for duty in duties:
            try:
                duty(timezone.now())
            except Exception:
                logger.exception("The scheduler's %s failed", duty.__name__)
                connection.close()
                stop.wait(_PAUSE_AFTER_FAILURE_S)
    connection.close()
