"""One slot's recent states, and how long it has been taken."""

from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from django.db.models import Max

from occupancy.models import Cause, Slot, State

MAX_SPANS = 500


class Span(NamedTuple):
    state: str
    cause: str
    start: datetime
    end: datetime


def timeline_of(slot: Slot, period: timedelta, now: datetime) -> dict[str, Any]:
    spans, start = _latest_spans(slot, now), now - period
    stay = _stay(spans)
    unseen = sum((s.end - s.start for s in stay if s.state == State.UNKNOWN), timedelta())
    return {
        "start": start,
        "end": now,
        "spans": [s._replace(start=max(s.start, start)) for s in spans if s.end > start],
        "taken_since": stay[0].start if stay else None,
        "unseen_s": round(unseen.total_seconds()),
    }


def _latest_spans(slot: Slot, now: datetime) -> list[Span]:
    """Oldest first."""
    newest = slot.changes.order_by("-at", "-pk").values_list("state", "cause", "at")
    changes = list(newest[:MAX_SPANS])[::-1]
    if changes and changes[-1][0] in (State.FREE, State.OCCUPIED):
        # With every worker dead, nothing has recorded that the evidence ran out.
        until = slot.views.aggregate(at=Max("viewpoint__fresh_until"))["at"]
        if until and until <= now:
            changes.append((State.UNKNOWN, Cause.CAMERA_SILENT, max(until, changes[-1][2])))
    return [
        Span(state, cause, start, max(start, end))
        for (state, cause, start), (*_, end) in pairwise([*changes, ("", "", now)])
    ]


def _stay(spans: list[Span]) -> list[Span]:
    """Since the slot was last seen free or closed, if it is occupied now."""
    if not spans or spans[-1].state != State.OCCUPIED:
        return []
    stay = list(takewhile(lambda s: s.state in (State.OCCUPIED, State.UNKNOWN), reversed(spans)))
    while stay[-1].state == State.UNKNOWN:
        stay.pop()
    return stay[::-1]
