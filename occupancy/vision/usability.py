"""Decides from the pixels alone whether a frame shows a scene.

A network reads black, flat, noisy and defocused frames as confidently free, so it has no say here.
"""

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image

# Blur matters in proportion to the slots, so frames are judged at the size where a slot is this long.
_SLOT_PX = 28
_WIDTH_LIMITS_PX = (160, 640)
_RUN_PX, _RUN_SPACING_PX = 32, 4
# Runs are ranked by contrast. The very top is passed over: it may be a clock on a dead picture.
_JUDGED_RANKS = (0.1, 0.3)
_MIN_CONTRAST = 2.0
_MAX_NOISE_SHARE = 0.66
_MIN_SHARPNESS = 0.09
_DARK_LEVEL = 24


def analysis_grey(frame: Image, slot_px: float) -> Image:
    """The frame in grey, at the size where a slot of `slot_px` is `_SLOT_PX` long."""
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    width = round(np.clip(grey.shape[1] * _SLOT_PX / slot_px, *_WIDTH_LIMITS_PX))
    while grey.shape[1] >= 2 * width and grey.shape[0] >= 2:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if grey.shape[1] <= width:
        return grey
    return cv2.resize(grey, (width, max(round(grey.shape[0] * width / grey.shape[1]), 1)))


def frame_fault(grey: Image) -> str | None:
    """Why an `analysis_grey` frame cannot be read, or None when it can."""
    if min(grey.shape) < _RUN_PX:
        return "the frame is too small"
    near, further, far = _squared_differences(grey)
    if far < _MIN_CONTRAST**2:
        return "the frame is black" if grey.mean() < _DARK_LEVEL else "the frame is featureless"
    if near > _MAX_NOISE_SHARE * far:
        return "the frame is noise"
    # Sensor noise adds the same to all three, so it cancels here and cannot pass for sharpness.
    if further - near < _MIN_SHARPNESS * (far - near):
        return "the frame is out of focus"
    return None


def _squared_differences(grey: Image) -> Array:
    """The mean squared difference of pixels 1, 2 and 8 apart, where the scene is busy."""
    lines = grey[::_RUN_SPACING_PX], grey[:, ::_RUN_SPACING_PX].T
    whole_runs = [
        line[:, : line.shape[1] // _RUN_PX * _RUN_PX].reshape(-1, _RUN_PX) for line in lines
    ]
    runs = np.concatenate(whole_runs).astype(np.float32)
    steps = [runs[:, gap:] - runs[:, :-gap] for gap in (1, 2, 8)]
    squared = np.array([np.einsum("ij,ij->i", step, step) / step.shape[1] for step in steps])
    first, last = (round(share * len(runs)) for share in _JUDGED_RANKS)
    judged: Array = squared[:, np.argsort(-squared[2])[first:last]].mean(axis=1)
    return judged
