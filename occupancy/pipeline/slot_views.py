"""A viewpoint's outlines, built once per process and revision rather than for every frame."""

from typing import NamedTuple

import numpy as np

from occupancy.models import SlotView, Viewpoint
from occupancy.pipeline.remembering import Remembered
from occupancy.vision.arrays import Array
from occupancy.vision.masks import mostly_masked
from occupancy.vision.motion import STILL, Motion
from occupancy.vision.outlines import Outlines


class SlotViews(NamedTuple):
    """Shared between threads, so leave them as they are."""

    slots: list[int]
    outlines: Outlines
    hidden: Array
    """Whether each is mostly under a mask, or has drifted out of the frame."""


_built = Remembered[SlotViews]()


def slot_views_of(viewpoint: Viewpoint, motion: Motion = STILL) -> SlotViews:
    # A restored database may use a key and revision again, but not with the same time.
    version = viewpoint.revision, viewpoint.camera.configured_at, viewpoint.masks
    drawn = _built.get(viewpoint.pk, version, lambda: _drawn(viewpoint))
    if motion == STILL:
        return drawn
    return _built.get((viewpoint.pk, "moved"), (version, motion), lambda: _moved(drawn, motion))


def _drawn(viewpoint: Viewpoint) -> SlotViews:
    views = dict(SlotView.objects.filter(viewpoint=viewpoint).values_list("slot", "outline"))
    outlines = Outlines(list(views.values()))
    return SlotViews(list(views), outlines, mostly_masked(outlines, viewpoint.masks))


def _moved(drawn: SlotViews, motion: Motion) -> SlotViews:
    moved = motion.of_all(drawn.outlines)
    has_left = _is_in_frame(drawn.outlines) & ~_is_in_frame(moved)
    return SlotViews(drawn.slots, moved, drawn.hidden | has_left)


def _is_in_frame(outlines: Outlines) -> Array:
    return np.abs(outlines.bounds.mean(axis=1) - 0.5).max(axis=1) <= 0.5
