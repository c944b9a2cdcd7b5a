"""Decides which frames the vehicle network sees. Losing its cache entries only forces a survey.

A viewpoint waits in the queue once, and its survey takes whichever frame is the newest by then.
So a backlog holds no pictures, and viewpoints share too few workers in turn.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from celery import current_app
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone

from occupancy import metrics
from occupancy.models import Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.analysis import AnalysedFrame
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.slot_views import slot_views_of

SHORTEST_GAP = timedelta(seconds=10)
WATCHFUL_GAP = timedelta(seconds=30)
IDLE_GAP = timedelta(seconds=120)
_LONGEST_WAIT_S = 300
_KEPT_S = 3 * 3600


@dataclass(frozen=True)
class ChosenFrame:
    received: ReceivedFrame
    revision: int
    p_occupied: dict[int, float | None]
    """By slot key."""


class _Asked(NamedTuple):
    at: datetime
    revision: int


class _Surveyed(NamedTuple):
    at: datetime
    revision: int
    due_at: datetime

    def is_outdated(self, now: datetime, changed_at: datetime | None) -> bool:
        is_wanted = now >= self.due_at or (changed_at or self.at) > self.at
        was_clock_put_back = self.at - now >= IDLE_GAP
        return (is_wanted and now >= self.at + SHORTEST_GAP) or was_clock_put_back


def observe(analysed: AnalysedFrame) -> None:
    """A frame observer. An unusable frame says nothing about vehicles either."""
    viewpoint, now = analysed.viewpoint, analysed.received.received_at
    if analysed.changes:
        analysed.notes.set("changed_at", now)
    if analysed.waiting["asked"] or all(p is None for p in analysed.reading.known()):
        return
    last: _Surveyed | None = analysed.waiting["surveyed"]
    is_current = last and last.revision == viewpoint.revision
    if last and is_current and not last.is_outdated(now, analysed.notes.get("changed_at")):
        return
    cache.set(f"asked:{viewpoint.pk}", _Asked(timezone.now(), viewpoint.revision), _LONGEST_WAIT_S)
    metrics.count("surveys_asked")
    _queue(viewpoint.pk)


def take(viewpoint_id: int) -> ChosenFrame | None:
    """The frame to survey, if one was asked for. If none will do, the next asks again."""
    asked: _Asked | None = cache.get(f"asked:{viewpoint_id}")
    if not asked:
        return None
    if chosen := _newest_read(viewpoint_id, asked.revision):
        at = chosen.received.received_at
        cache.set(f"surveyed:{viewpoint_id}", _Surveyed(at, asked.revision, at + IDLE_GAP), _KEPT_S)
        metrics.observe("vehicles_lag", (timezone.now() - asked.at).total_seconds())
    return chosen if cache.delete(f"asked:{viewpoint_id}") else None


def _newest_read(viewpoint_id: int, revision: int) -> ChosenFrame | None:
    """None while the newest frame is still to be read, or if it showed nothing."""
    if not (received := frame_cache.latest(viewpoint_id)):
        return None
    read = Viewpoint.objects.filter(
        pk=viewpoint_id, revision=revision, read_at=received.received_at
    )
    viewpoint = read.select_related("camera").defer("ground").first()
    if not (viewpoint and viewpoint.readings):
        return None
    if received.placement.referenced_at not in (None, viewpoint.referenced_at):
        return None
    known = {int(slot): p_occupied for slot, (p_occupied, _) in viewpoint.readings.items()}
    slots = slot_views_of(viewpoint).slots
    return ChosenFrame(received, revision, {slot: known.get(slot) for slot in slots})


def set_due(viewpoint_id: int, due_at: datetime) -> None:
    if last := cache.get(f"surveyed:{viewpoint_id}"):
        cache.set(f"surveyed:{viewpoint_id}", last._replace(due_at=due_at), _KEPT_S)


def reconsider(viewpoint_id: int) -> None:
    """After an edit commits: recalibrates if need be, and surveys the next frame."""

    def ask() -> None:
        cache.delete_many([f"surveyed:{viewpoint_id}", f"asked:{viewpoint_id}"])
        _queue(viewpoint_id)

    transaction.on_commit(ask, robust=True)


def _queue(viewpoint_id: int) -> None:
    current_app.send_task("occupancy.survey", (viewpoint_id,), expires=_LONGEST_WAIT_S)
