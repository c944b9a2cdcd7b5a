"""Slot outlines in 0-1 image coordinates."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.errors import BadInput

MAX_CORNERS = 64
# A slot that the frame's edge cuts is often drawn past that edge.
EDGE_MARGIN = 0.5
MIN_AREA = 1e-9
WHOLE_FRAME = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])


def checked_outline(corners: ArrayLike) -> Outline:
    """The corners as an outline that encloses some of the frame, or an error saying why not."""
    try:
        outline = np.array(corners, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        raise BadInput("an outline is a list of [x, y] corners") from None
    if outline.ndim != 2 or outline.shape[1] != 2 or not np.isfinite(outline).all():
        raise BadInput("an outline is a list of [x, y] corners")
    if not 3 <= len(outline) <= MAX_CORNERS:
        raise BadInput(f"an outline has 3 to {MAX_CORNERS} corners, not {len(outline)}")
    low, high = outline.min(), outline.max()
    if low < -EDGE_MARGIN or high > 1 + EDGE_MARGIN:
        raise BadInput("corners are fractions of the frame's width and height, from 0 to 1")
    if area_of(hull := _hull(outline)) < MIN_AREA:
        raise BadInput("the outline encloses no area")
    if (low < 0 or high > 1) and overlap(outline, WHOLE_FRAME) == 0:
        raise BadInput("the outline lies outside the frame")
    # Four corners clicked in reading order make a bow tie; the slot meant is their hull.
    if len(outline) == 4 and len(hull) == 4:
        crossed = area_of(outline) < 0.99 * area_of(hull)
        return np.round(hull.astype(np.float64), 6) if crossed else outline
    return outline


def box_outline(left: float, top: float, right: float, bottom: float) -> Outline:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], dtype=np.float64)


def bounding_outline(outline: Outline) -> Outline:
    return box_outline(*outline.min(axis=0), *outline.max(axis=0))


def overlap(first: Outline, second: Outline) -> float:
    """Intersection over union of the two outlines' convex hulls."""
    # OpenCV's tolerances suit pixels, not fractions.
    a, b = _hull(first * 1000), _hull(second * 1000)
    shared, _ = cv2.intersectConvexConvex(a, b)
    return float(shared / (area_of(a) + area_of(b) - shared)) if shared > 0 else 0.0


def _hull(outline: Outline) -> Outline:
    return cv2.convexHull(outline.astype(np.float32))[:, 0]


def are_boxes(outlines: Outlines) -> bool:
    """Whether all are upright rectangles, as around cars rather than along paint."""
    return np.allclose(outlines.quads.min(axis=1), np.sort(outlines.quads, axis=1)[:, 1])


def area_of(outline: Outline) -> float:
    return cv2.contourArea(outline.astype(np.float32))


class Outlines:
    """The outlines of one viewpoint, with the geometry that every frame reuses."""

    def __init__(self, polygons: Sequence[ArrayLike]) -> None:
        self.polygons = [np.asarray(polygon, dtype=np.float64) for polygon in polygons]

    def __len__(self) -> int:
        return len(self.polygons)

    def mapped(self, to_points: Callable[[Array], Array]) -> Outlines:
        """With all of their corners passed through one call, as (corners, 2)."""
        if not self.polygons:
            return self
        corners, starts = to_points(np.concatenate(self.polygons)), self._starts.tolist()
        return Outlines([corners[start:end] for start, end in pairwise(starts)])

    @cached_property
    def bounds(self) -> Array:
        """(slots, 2, 2): each outline's top-left and bottom-right."""
        return np.stack([self._reduced(np.minimum), self._reduced(np.maximum)], axis=1)

    @cached_property
    def centres(self) -> Array:
        """(slots, 2): the mean of each outline's corners."""
        return self._reduced(np.add) / np.diff(self._starts)[:, None]

    def _reduced(self, how: np.ufunc) -> Array:
        if not self.polygons:
            return np.empty((0, 2))
        return how.reduceat(np.concatenate(self.polygons), self._starts[:-1])

    @property
    def _starts(self) -> Array:
        return np.cumsum([0, *map(len, self.polygons)])

    @cached_property
    def quads(self) -> Array:
        """(slots, 4, 2): each outline, or the smallest rectangle around it."""
        quads = [
            p if len(p) == 4 else cv2.boxPoints(cv2.minAreaRect(p.astype(np.float32)))
            for p in self.polygons
        ]
        return np.array(quads, dtype=np.float32).reshape(-1, 4, 2)

    @cached_property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(b";".join(polygon.tobytes() for polygon in self.polygons)).digest()

    def areas_px(self, width: int, height: int) -> Array:
        (ax, ay), (bx, by) = ((self.quads[:, i + 2] - self.quads[:, i]).T for i in (0, 1))
        return np.abs(ax * by - ay * bx) * (width * height / 2)

    def longer_sides_px(self, width: int, height: int) -> Array:
        return ((self.bounds[:, 1] - self.bounds[:, 0]) * (width, height)).max(axis=1)
