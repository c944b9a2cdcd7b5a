"""Combines what several viewpoints read in one slot."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from occupancy.models import Viewpoint
from occupancy.vision.arrays import Array
from occupancy.vision.outlines import Outlines

# The networks gain nothing from a slot thicker than this.
_WELL_SEEN_PX = 32
_SUREST = 1e-4


@dataclass(frozen=True)
class Evidence:
    p_occupied: float
    read_at: datetime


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
    readings, read_at = defaultdict(list), {}
    fresh = viewpoints.filter(fresh_until__gt=now).order_by("read_at")
    for by_slot, at in fresh.values_list("readings", "read_at"):
        for key, reading in by_slot.items():
            readings[key].append(reading)
            read_at[key] = at or now
    return {int(key): Evidence(fuse(seen), read_at[key]) for key, seen in readings.items()}
