"""Decides which frames the vehicle network sees. Losing its cache entries only forces a survey."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from celery import current_app
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone

from occupancy import metrics
from occupancy.pipeline.frame_cache import IN_FLIGHT_S, ReceivedFrame

SHORTEST_GAP = timedelta(seconds=10)
WATCHFUL_GAP = timedelta(seconds=30)
IDLE_GAP = timedelta(seconds=120)
_KEPT_S = 3 * 3600


@dataclass(frozen=True)
class ChosenFrame:
    received: ReceivedFrame
    revision: int
    p_occupied: dict[int, float | None]
    """By slot key."""


@dataclass(frozen=True)
class _Pace:
    asked_at: datetime
    revision: int
    has_changed: bool = False


def offer(viewpoint_id: int, chosen: ChosenFrame, has_changed: bool) -> None:
    """Queues a survey of this frame if one is due. `has_changed` says that a state has."""
    now, keys = chosen.received.received_at, [f"pace:{viewpoint_id}", f"due:{viewpoint_id}"]
    pace, due_at = map(cache.get_many(keys).get, keys)
    if pace and pace.asked_at - now < IDLE_GAP:  # Or else a clock has been put back.
        wanted = has_changed or pace.has_changed or pace.revision != chosen.revision
        gap = SHORTEST_GAP
        if not due_at or due_at < pace.asked_at:
            # The last one still waits, so asking again would only lengthen the queue.
            gap, due_at = timedelta(seconds=IN_FLIGHT_S), pace.asked_at + IDLE_GAP
        if now < pace.asked_at + gap or not (wanted or now >= due_at):
            if has_changed:
                cache.set(keys[0], replace(pace, has_changed=True), _KEPT_S)
            return
    cache.set(keys[0], _Pace(now, chosen.revision), _KEPT_S)
    cache.set(f"chosen:{viewpoint_id}", chosen, IN_FLIGHT_S)
    metrics.count("surveys_asked")
    _queue(viewpoint_id)


def take(viewpoint_id: int) -> ChosenFrame | None:
    chosen: ChosenFrame | None = cache.get(f"chosen:{viewpoint_id}")
    if not (chosen and cache.delete(f"chosen:{viewpoint_id}")):
        return None
    metrics.observe("vehicles_lag", (timezone.now() - chosen.received.received_at).total_seconds())
    return chosen


def set_due(viewpoint_id: int, due_at: datetime) -> None:
    cache.set(f"due:{viewpoint_id}", due_at, _KEPT_S)


def reconsider(viewpoint_id: int) -> None:
    """After an edit commits: recalibrates if need be, and surveys the next frame."""

    def ask() -> None:
        cache.delete(f"pace:{viewpoint_id}")
        _queue(viewpoint_id)

    transaction.on_commit(ask, robust=True)


def _queue(viewpoint_id: int) -> None:
    current_app.send_task("occupancy.survey", (viewpoint_id,), expires=IN_FLIGHT_S)
