"""Decides from the pixels alone whether a frame, and each slot in it, shows a scene.

A network reads black, flat, noisy and defocused frames as confidently free, so it has no say here.
"""

from typing import NamedTuple

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.gating import quad_thumbnails

# Blur matters in proportion to the slots, so frames are judged with a slot this long.
_SLOT_PX = 28
_MEAN_SIDE_LIMITS_PX = (128, 480)
_MIN_SIDE_PX = 60
_CELLS = 6
_LINE_SPACING_PX = 4
# Cells are ranked by contrast. The top ones are passed over: they may be text on a dead picture.
_JUDGED_CELLS = slice(8, 16)
_MIN_CONTRAST = 2.0
# A "no signal" screen is exactly flat between its letters, as no real scene is.
_MIN_VARIED_SHARE = 0.2
_BLACK_LEVEL, _MIN_LIT_SHARE = 10, 0.1
_NOISE_ROUGHNESS, _NOISE_EVENNESS = 0.62, 0.55
_MIN_SHARPNESS = 0.1
# Detail is this much of the Laplacian, or in a dim frame this share of its strongest.
_DETAIL, _DIM_DETAIL, _STRONGEST_PERCENTILE = 18, 0.06, 97
# A bay that is enlarged this much takes in its lines or its neighbours.
_SURROUNDINGS, _MIN_DETAILED_SHARE = 1.3, 0.1
_DETAIL_BY_A_COVER, _MIN_SHARE_BY_A_COVER = 24, 0.4


class _Texture(NamedTuple):
    contrast: float
    """Grey levels between pixels 8 apart."""
    roughness: float
    """Near 1 where neighbours differ as much as distant pixels do: noise, or thin lines."""
    evenness: float
    """0.64 where differences are spread as evenly as noise; far less where they are edges."""
    sharpness: float
    """1/7 or more for crisp edges, and 1/21 for a smooth ramp."""


def analysis_grey(frame: Image, slot_px: float) -> Image:
    """The frame in grey, at about the size where a slot of `slot_px` is `_SLOT_PX` long."""
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    smallest, largest = (side / grey.size**0.5 for side in _MEAN_SIDE_LIMITS_PX)
    scale = max(min(_SLOT_PX / slot_px, largest), smallest, _MIN_SIDE_PX / min(grey.shape))
    while scale <= 0.5:
        grey, scale = (
            cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            2 * scale,
        )
    return grey if scale >= 1 else cv2.resize(grey, None, fx=scale, fy=scale)


def frame_fault(grey: Image) -> str | None:
    """Why an `analysis_grey` frame cannot be read, or None when it can."""
    if min(grey.shape) < _MIN_SIDE_PX - 2:
        return "the frame is too small"
    texture = _texture(grey)
    lines = grey[::_LINE_SPACING_PX]
    if np.count_nonzero(lines > _BLACK_LEVEL) < _MIN_LIT_SHARE * lines.size:
        return "the frame is black"
    varied = np.count_nonzero(lines[:, 8:] != lines[:, :-8]) / lines.size
    if texture.contrast < _MIN_CONTRAST or varied < _MIN_VARIED_SHARE:
        return "the frame is featureless"
    if texture.roughness > _NOISE_ROUGHNESS and texture.evenness > _NOISE_EVENNESS:
        return "the frame is noise"
    if texture.roughness <= _NOISE_ROUGHNESS and texture.sharpness < _MIN_SHARPNESS:
        return "the frame is out of focus"
    return None


def are_covered(grey: Image, quads: Array) -> Array:
    """Whether each slot of an `analysis_grey` frame is blank, as behind something on the lens."""
    if not len(quads):
        return np.zeros(0, bool)
    detail = cv2.convertScaleAbs(cv2.Laplacian(grey, cv2.CV_16S, ksize=5), alpha=0.25)
    centres = quads.mean(axis=1, keepdims=True)
    around = quad_thumbnails(detail, centres + (quads - centres) * _SURROUNDINGS)
    if (blank := (around > _DETAIL).mean(axis=1) < _MIN_DETAILED_SHARE).any():
        dim = _DIM_DETAIL * np.percentile(detail[::2, ::2], _STRONGEST_PERCENTILE)
        blank &= (around > dim).mean(axis=1) < _MIN_DETAILED_SHARE
    if blank.any():
        # The cover's own edge passes for detail, so once there is one the others must show more.
        blank |= (around > _DETAIL_BY_A_COVER).mean(axis=1) < _MIN_SHARE_BY_A_COVER
    return np.asarray(blank)


def _texture(grey: Image) -> _Texture:
    """From differences along rows and columns, in the cells where the scene is busy."""
    across, down = _differences(grey), _differences(grey.T)
    by_cell = (across + down.transpose(0, 2, 1)).reshape(4, -1) / 2
    judged = by_cell[:, np.argsort(-by_cell[2])[_JUDGED_CELLS]]
    near, further, far, step = judged.mean(axis=1).tolist()
    # Sensor noise adds the same to every gap, so it cancels here and cannot pass for sharpness.
    sharpness = (further - near) / max(far - near, 1e-6)
    return _Texture(far**0.5, near / max(far, 1e-6), step**2 / max(near, 1e-6), sharpness)


def _differences(grey: Image) -> Image:
    """(4, cells, cells): mean squared differences 1, 2 and 8 pixels apart, then mean steps."""
    rows = grey[::_LINE_SPACING_PX]
    high, wide = len(rows) // _CELLS, (rows.shape[1] - 8) // _CELLS
    rows, width = np.ascontiguousarray(rows[: high * _CELLS]), wide * _CELLS
    # Each gap is centred, so that an edge counts in the same cell for all three.
    pairs = (4, 5), (3, 5), (0, 8)
    steps = [cv2.absdiff(rows[:, a : a + width], rows[:, b : b + width]) for a, b in pairs]
    planes = np.array([*steps, steps[0]], np.float32)
    planes[:3] **= 2
    bands = np.ones(high, np.float32) @ planes.reshape(-1, high, width)
    return bands.reshape(4, _CELLS, _CELLS, wide).sum(axis=-1) / (high * wide)
