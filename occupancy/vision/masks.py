"""Privacy masks: parts of a frame that are painted black."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from occupancy.vision.arrays import Array, Image, Outline
from occupancy.vision.errors import about
from occupancy.vision.frames import EncodedFrame, encode_frame
from occupancy.vision.gating import slot_thumbnails
from occupancy.vision.motion import STILL, Motion
from occupancy.vision.outlines import MAX_CORNERS, Outlines, checked_outline

MAX_MASKS = 50
Masks = list[list[list[float]]]
_AT_EDGE, _PAST_EDGE = 0.01, 0.25
_COVER_PX = 512


def checked_masks(masks: Sequence[ArrayLike]) -> Masks:
    checked = []
    for number, mask in enumerate(masks, 1):
        with about(f"mask {number}"):
            checked.append(checked_outline(mask).tolist())
    return checked


def moved_masks(masks: Masks, motion: Motion) -> list[Outline]:
    """A mask drawn up to the frame's edge also hides what a moving camera finds past that edge."""
    drawn = [np.array(mask) for mask in masks]
    return drawn if motion == STILL else [motion.of(_past_the_edge(mask)) for mask in drawn]


def _past_the_edge(mask: Outline) -> Outline:
    """Pushes each side that lies along an edge of the frame outwards."""
    outwards = np.sign(mask - 0.5) * (np.abs(mask - 0.5) > 0.5 - _AT_EDGE) * _PAST_EDGE
    following = np.where(outwards == np.roll(outwards, -1, axis=0), outwards, 0)
    corners = []
    for corner, before, after in zip(mask, np.roll(following, 1, axis=0), following, strict=True):
        if before.any() != after.any():
            corners += [corner + before, corner + after]
        else:
            corners.append(corner + np.where(before, before, after))
    return np.array(corners) if len(corners) <= MAX_CORNERS else mask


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
    return encode_frame(paint_masks(frame.decode(), masks)) if len(masks) else frame


def mostly_masked(outlines: Outlines, masks: Masks) -> Array:
    """For each outline, whether the masks hide more than half of it."""
    if not masks or not len(outlines):
        return np.zeros(len(outlines), bool)
    clear = paint_masks(np.full((_COVER_PX, _COVER_PX), 255, np.uint8), masks)
    return slot_thumbnails(clear, outlines).mean(axis=1) < 255 / 2
