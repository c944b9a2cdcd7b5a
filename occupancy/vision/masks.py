"""Privacy masks: parts of a frame that are painted black."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from occupancy.vision.arrays import Image
from occupancy.vision.errors import about
from occupancy.vision.frames import EncodedFrame, encode_jpeg, inspect_frame
from occupancy.vision.outlines import checked_outline

MAX_MASKS = 50
_QUALITY = 92


def checked_masks(masks: Sequence[ArrayLike]) -> list[list[list[float]]]:
    checked = []
    for number, mask in enumerate(masks, 1):
        with about(f"mask {number}"):
            checked.append(checked_outline(mask).tolist())
    return checked


def paint_masks(image: Image, masks: Sequence[ArrayLike]) -> Image:
    """In place, and a pixel beyond each edge so that rounding leaves nothing showing."""
    # One at a time: drawn together, OpenCV would leave their overlaps clear.
    for mask in masks:
        corners = np.round(np.asarray(mask) * image.shape[1::-1] - 0.5).astype(np.int32)
        cv2.fillPoly(image, [corners], (0, 0, 0))
        cv2.polylines(image, [corners], True, (0, 0, 0), 2)
    return image


def masked(frame: EncodedFrame, masks: Sequence[ArrayLike]) -> EncodedFrame:
    """Encoding it anew also drops the thumbnail that a camera may embed."""
    if not masks:
        return frame
    return inspect_frame(encode_jpeg(paint_masks(frame.decode(), masks), _QUALITY))
