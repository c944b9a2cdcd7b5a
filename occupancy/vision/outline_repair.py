"""Mends outlines that a hand or a tool has left tangled."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.ground import cross
from occupancy.vision.outlines import checked_outline

# In 0-1 coordinates: far below a pixel, and far above the rounding of a snapped corner.
_TOUCHING = 1e-9


def crosses_itself(outline: Outline) -> bool:
    edges = np.roll(outline, -1, axis=0) - outline
    sides = cross(edges[:, None], outline - outline[:, None])
    sides[np.abs(sides) < _TOUCHING] = 0
    straddles = sides * np.roll(sides, -1, axis=1) < 0
    return bool((straddles & straddles.T).any())


def repaired_slot(corners: ArrayLike) -> Outline:
    """Drops repeated corners, and takes the hull of a tangle, since bays are convex."""
    outline = _without_repeats(corners)
    if crosses_itself(outline):
        hull = cv2.convexHull(outline.astype(np.float32), returnPoints=False)
        return outline[hull.ravel().astype(int)]
    return outline


def checked_zone(corners: ArrayLike) -> Outline:
    """A zone may be concave, so what a tangled one meant cannot be guessed."""
    if crosses_itself(outline := _without_repeats(corners)):
        raise BadInput("the outline crosses itself")
    return outline


def _without_repeats(corners: ArrayLike) -> Outline:
    outline = checked_outline(corners)
    is_new = (outline != outline[np.arange(len(outline)) - 1]).any(axis=1)
    return outline if is_new.all() else checked_outline(outline[is_new])
