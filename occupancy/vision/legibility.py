"""Says which slots a camera will read badly, and why."""

from collections.abc import Sequence

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.boxes import SQUARE
from occupancy.vision.evidence import MIN_DIP, bay_shapes
from occupancy.vision.ground import GroundCamera, rotated
from occupancy.vision.outlines import WHOLE_FRAME, Outlines, area_of, overlap

# As the side of a square of the same area.
_SMALL_PX = 12
_COVERED_SHARE = 0.4
_SAME_SLOT_OVERLAP = 0.5
_VISIBLE_SHARE = 0.3
_CANVAS_PX = 1280
# A car as a body and a cabin: half its length and width, and the height, at each of three tiers.
_TIERS = ((2.2, 0.88, 0.2), (2.2, 0.88, 0.9), (1.0, 0.7, 1.5))
_CAR = np.concatenate([np.column_stack([SQUARE * (a, b), [z] * 4]) for a, b, z in _TIERS])


def slot_warnings(
    outlines: Outlines,
    frame_size: tuple[int, int],
    masks: Sequence[Outline],
    camera: GroundCamera | None,
) -> dict[int, str]:
    """By outline index, the gravest one. Only a calibrated camera can tell what cars will hide."""
    if not len(outlines):
        return {}
    checks = {
        "It lies mostly outside the frame": _share_within(outlines, [WHOLE_FRAME]) < 0.5,
        "A privacy mask hides much of it": _share_within(outlines, masks) > _COVERED_SHARE,
        "It is drawn over another slot": _doubled(outlines),
        "It is too small in the frame to be read well": (
            outlines.areas_px(*frame_size) < _SMALL_PX**2
        ),
    }
    if camera:
        hidden = _visible_shares(outlines, camera) < _VISIBLE_SHARE
        checks["Cars in nearer slots will hide most of it"] = hidden
    return {
        index: warning
        for warning, applies in reversed(checks.items())
        for index in np.flatnonzero(applies).tolist()
    }


def _share_within(outlines: Outlines, regions: Sequence[Outline]) -> Array:
    """Sampled on a grid across each slot."""
    steps = np.linspace(0.1, 0.9, 5)
    u, v = (axis.ravel() for axis in np.meshgrid(steps, steps))
    spots = np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v]) @ outlines.quads
    canvas = np.zeros((_CANVAS_PX + 2,) * 2, np.uint8)
    for region in regions:
        cv2.fillPoly(canvas[1:-1, 1:-1], [(region * _CANVAS_PX).astype(np.int32)], (1,))
    x, y = np.moveaxis((spots * _CANVAS_PX + 1).clip(0, _CANVAS_PX + 1).astype(int), -1, 0)
    return canvas[y, x].mean(axis=1)


def _doubled(outlines: Outlines) -> Array:
    centres, bounds = outlines.quads.mean(axis=1), outlines.bounds
    reaches = (bounds[:, 1] - bounds[:, 0]) / 3
    doubled = np.zeros(len(outlines), bool)
    for index, (outline, reach) in enumerate(zip(outlines.polygons, reaches, strict=True)):
        near = np.flatnonzero((np.abs(centres - centres[index]) < reach).all(axis=1))
        others = (outlines.polygons[other] for other in near[near != index][:4])
        doubled[index] = any(overlap(outline, other) > _SAME_SLOT_OVERLAP for other in others)
    return doubled


def _visible_shares(outlines: Outlines, camera: GroundCamera) -> Array:
    """How much of a car in each slot would show in a full lot."""
    bays = camera.to_ground(outlines.quads, MIN_DIP)
    centres, axes = bays.mean(axis=1), bay_shapes(bays)[2]
    ground = rotated(_CAR[:, :2], np.arctan2(axes[:, 1:], axes[:, :1])) + centres[:, None]
    cars = np.dstack([ground, np.tile(_CAR[:, 2], (len(bays), 1))])
    # The canvas reaches past the frame, so that its edge does not count as hiding.
    corners = ((camera.to_image(cars) + 0.5).clip(0, 2) * _CANVAS_PX).astype(np.int32)
    canvas, areas = np.zeros((2 * _CANVAS_PX + 1,) * 2, np.uint16), np.ones(len(bays))
    for index in np.argsort(-np.linalg.norm(centres, axis=1)).tolist():
        silhouette = cv2.convexHull(corners[index])
        cv2.fillConvexPoly(canvas, silhouette, (index + 1,))
        areas[index] += area_of(silhouette)
    return np.bincount(canvas.ravel(), minlength=len(bays) + 1)[1:] / areas
