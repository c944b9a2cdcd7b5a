"""The papers' ways to cut a slot out of a frame. Training and serving share this code."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.calibration import Calibration, Hints, calibrate
from occupancy.vision.ground import cross, lengths, mid_lines
from occupancy.vision.model_file import Crop
from occupancy.vision.outlines import WHOLE_FRAME, Outlines
from occupancy.vision.patches import oversampling
from occupancy.vision.site import Site

TOP_LEVEL = 4
_BOX_HEIGHT_M = 1.5
_MAX_STEP_M = 7.5
_MIN_PX = 8


def cut_crops(
    frame: Image, outlines: Outlines, chosen: Array, crop: Crop, max_px: int, level: int = 0
) -> list[Image]:
    """Squares of at most `max_px`: a small slot is enlarged only as it goes into a batch."""
    size = frame.shape[1], frame.shape[0]
    if crop == "three-spaces":
        quads = three_spaces(outlines, size, chosen)
    elif crop == "warped":
        quads = np.array(
            [raised(quad, level) for quad in _clockwise(outlines.quads[chosen] * size)]
        )
    else:
        low, high = (outlines.bounds[chosen] * size).transpose(1, 0, 2)[:, :, None]
        quads = low + WHOLE_FRAME * (high - low)
    return [_straightened(frame, quad, max_px) for quad in quads]


def stacked(crops: Sequence[Image], px: int) -> Array:
    """uint8 (count, px, px, 3)."""
    return np.stack([cv2.resize(crop, (px, px)) for crop in crops])


def raised(quad_px: Array, level: int) -> Array:
    """The top level lifts an outline by its rightmost corner's rise over its lowest."""
    rightmost = max(quad_px.tolist())
    return quad_px - (0, (quad_px[:, 1].max() - rightmost[1]) * level / TOP_LEVEL)


def calibration_of(outlines: Outlines, size: tuple[int, int]) -> Calibration:
    """From the outlines alone, worked out once for each layout."""
    return _calibration(outlines.quads.tobytes(), size)


@lru_cache(maxsize=512)
def _calibration(quads: bytes, size: tuple[int, int]) -> Calibration:
    return calibrate(
        Outlines(list(np.frombuffer(quads, np.float32).reshape(-1, 4, 2))), size, Hints()
    )


def three_spaces(outlines: Outlines, size: tuple[int, int], chosen: Array) -> Array:
    """Rectangles in pixels around the 3D boxes of each slot and its neighbours, along their row.

    A row's end gets an imagined neighbour. Where no camera fits the outlines, the boxes are flat.
    """
    calibration = calibration_of(outlines, size)
    if camera := calibration.camera:
        bays = Site(outlines, size, calibration).bays
        floors = _side_by_side(bays, chosen, _MAX_STEP_M)
        roofs = np.concatenate([floors, np.full_like(floors[..., :1], _BOX_HEIGHT_M)], axis=-1)
        boxes = np.concatenate([camera.to_image(floors), camera.to_image(roofs)], axis=2)
        boxes = boxes.clip(-1, 2) * size
    else:
        boxes = _side_by_side(outlines.quads * size, chosen, 0)
    along = (boxes[:, 2] - boxes[:, 0]).mean(axis=1)
    # Rightwards, so that no car is shown upside down.
    angles = (np.arctan2(along[:, 1], along[:, 0]) + np.pi / 2) % np.pi - np.pi / 2
    cos, sin = np.cos(angles), np.sin(angles)
    axes = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    turned = boxes.reshape(len(boxes), -1, 2) @ axes.transpose(0, 2, 1)
    low, high = turned.min(axis=1, keepdims=True), turned.max(axis=1, keepdims=True)
    return (low + WHOLE_FRAME * (high - low)) @ axes


def _side_by_side(bays: Array, chosen: Array, max_step: float) -> Array:
    """(chosen, 3, 4, 2): each bay, a step before and after. A step leads to the nearest bay."""
    rows, centres = np.arange(len(chosen)), bays.mean(axis=1)
    ways = centres - centres[chosen, None]
    gaps = lengths(ways)
    gaps[gaps == 0] = np.inf
    lines = mid_lines(bays[chosen])
    across = lines[rows, lengths(lines).argmin(axis=1)]
    steps = np.where(gaps.min(axis=1)[:, None] < max_step, ways[rows, gaps.argmin(axis=1)], across)
    return bays[chosen, None] + np.arange(-1, 2)[:, None, None] * steps[:, None, None]


def _clockwise(quads: Array) -> list[Array]:
    """From the top left, however they were drawn."""
    turned = [q if cross(q[2] - q[0], q[3] - q[1]) > 0 else q[::-1] for q in quads]
    return [np.roll(quad, -quad.sum(axis=1).argmin(), axis=0) for quad in turned]


def _straightened(frame: Image, quad_px: Array, max_px: int) -> Image:
    native = max(round(float(lengths(mid_lines(quad_px)).max())), _MIN_PX)
    px = min(native, max_px)
    steps = px * oversampling(native / px)
    # OpenCV puts whole coordinates at pixel centres; outlines put them at pixel corners.
    corners = ((points - 0.5).astype(np.float32) for points in (WHOLE_FRAME * steps, quad_px))
    square, quad = corners
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    to_frame = cv2.getPerspectiveTransform(square, quad)
    crop = cv2.warpPerspective(frame, to_frame, (steps, steps), flags=flags)
    return cv2.resize(crop, (px, px), interpolation=cv2.INTER_AREA)
