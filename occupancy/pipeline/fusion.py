"""Combines what several viewpoints read in one slot."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Expression, QuerySet

from occupancy.models import Viewpoint
from occupancy.vision.arrays import Array
from occupancy.vision.odds import fused
from occupancy.vision.outlines import Outlines

# The networks gain nothing from a slot thicker than this.
_WELL_SEEN_PX = 32
_SUREST = 1e-4
# A reading that has moved this far since a survey shows a scene that the survey never saw.
_SAME_SCENE = 0.25

Pairs = dict[str, tuple[float, float]]


class Evidence(NamedTuple):
    p_occupied: float
    read_at: datetime
    is_blocked: bool = False
    """A straddling vehicle makes the slot unusable, whatever it reads."""


def view_weights(outlines: Outlines, width: int, height: int) -> Array:
    """From 0 to 1. A slot that is far away or seen at a grazing angle is thin in the frame."""
    thickness_px = outlines.areas_px(width, height) / outlines.longer_sides_px(width, height)
    return (thickness_px / _WELL_SEEN_PX).clip(0.05, 1) ** 2


def fuse(readings: Sequence[Sequence[float]]) -> float:
    """Averages (probability, weight) pairs as log odds, so that an unsure view says little."""
    if len(readings) == 1:
        return readings[0][0]
    log_odds = sum(weight * math.log((p + _SUREST) / (1 - p + _SUREST)) for p, weight in readings)
    return 1 / (1 + math.exp(-log_odds / sum(weight for _, weight in readings)))


def fresh_evidence(viewpoints: QuerySet[Viewpoint], now: datetime) -> dict[int, Evidence]:
    """By slot key. A slot that no fresh frame shows is left out."""
    return evidence_in(fresh_readings(viewpoints, now), now)


def fresh_readings(
    viewpoints: QuerySet[Viewpoint], now: datetime | Expression
) -> QuerySet[Viewpoint, tuple[Any, ...]]:
    fresh = viewpoints.filter(fresh_until__gt=now).order_by("read_at")
    surveyed = "survey__fresh_until", "survey__blocked", "survey__odds"
    return fresh.values_list("readings", "read_at", *surveyed)


def evidence_in(rows: Iterable[Sequence[Any]], now: datetime) -> dict[int, Evidence]:
    """`rows` are `fresh_readings`."""
    readings, read_at, blocked = defaultdict(list), {}, set[str]()
    for by_slot, at, until, blocked_keys, odds in rows:
        if until and until > now:
            blocked |= by_slot.keys() & map(str, blocked_keys)
            by_slot = by_slot | _with_units(by_slot, odds)
        for key, reading in by_slot.items():
            readings[key].append(reading)
            read_at[key] = at or now
    return {
        int(key): Evidence(fuse(seen), read_at[key], key in blocked)
        for key, seen in readings.items()
    }


def _with_units(readings: Pairs, odds: Pairs) -> Pairs:
    """The readings that the three-slot regression still has an opinion on, fused with it."""
    keys = [k for k in odds if k in readings and abs(readings[k][0] - odds[k][1]) < _SAME_SCENE]
    if not keys:
        return {}
    both = fused(np.array([readings[k][0] for k in keys]), np.array([odds[k][0] for k in keys]))
    return {key: (p, readings[key][1]) for key, p in zip(keys, both.tolist(), strict=True)}
