"""A viewpoint's outlines, built once per process and revision rather than for every frame."""

from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import orjson

from occupancy.models import SlotView, Viewpoint
from occupancy.vision.arrays import Array
from occupancy.vision.masks import mostly_masked
from occupancy.vision.motion import STILL, Motion
from occupancy.vision.outlines import Outlines

_KEPT = 1024


class SlotViews(NamedTuple):
    """Shared between threads, so leave them as they are."""

    slots: list[int]
    outlines: Outlines
    hidden: Array
    """Whether each is mostly under a mask, or has drifted out of the frame."""


def slot_views_of(viewpoint: Viewpoint, motion: Motion = STILL) -> SlotViews:
    # A restored database may use a key and revision again, but not with the same time.
    version = viewpoint.revision, viewpoint.camera.configured_at
    return _built(viewpoint.pk, version, orjson.dumps(viewpoint.masks), motion)


@lru_cache(maxsize=_KEPT)
def _built(key: int, version: tuple[int, datetime], masks: bytes, motion: Motion) -> SlotViews:
    if motion == STILL:
        views = dict(SlotView.objects.filter(viewpoint=key).values_list("slot", "outline"))
        outlines = Outlines(list(views.values()))
        return SlotViews(list(views), outlines, mostly_masked(outlines, orjson.loads(masks)))
    drawn = _built(key, version, masks, STILL)
    moved = motion.of_all(drawn.outlines)
    has_left = _is_in_frame(drawn.outlines) & ~_is_in_frame(moved)
    return SlotViews(drawn.slots, moved, drawn.hidden | has_left)


def _is_in_frame(outlines: Outlines) -> Array:
    return np.abs(outlines.bounds.mean(axis=1) - 0.5).max(axis=1) <= 0.5
