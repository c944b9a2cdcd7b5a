"""The scheduler: queues what is due. Every claim is a conditional update, so two may run."""

import logging
import threading
import time
from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from occupancy.cameras import polled_sources
from occupancy.models import Camera

logger = logging.getLogger(__name__)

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
    """Until `stop` is set. Chores get a thread of their own, so that they delay no capture."""
    chores = threading.Thread(
        target=_repeat, args=(settings.SCHEDULED_CHORES, stop), name="chores", daemon=True
    )
    chores.start()
    _repeat(settings.SCHEDULED_DUTIES, stop)


def _repeat(intervals_s: dict[str, float], stop: threading.Event) -> None:
    due_at = dict.fromkeys(intervals_s, 0.0)
    while not stop.wait(max(0.01, min(due_at.values()) - time.monotonic())):
        for path in [path for path, at in due_at.items() if at <= time.monotonic()]:
            pause_s = intervals_s[path]
            try:
                import_string(path)(timezone.now())
            except Exception:
                logger.exception("The scheduler's %s failed", path)
                connection.close()
                pause_s = max(pause_s, _PAUSE_AFTER_FAILURE_S)
            due_at[path] = time.monotonic() + pause_s
    connection.close()
