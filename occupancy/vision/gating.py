"""Skips slots that look as they did when they were last classified."""

from dataclasses import dataclass

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.outlines import Outlines

THUMBNAIL_PX = 16
REFRESH_FRAMES = 48
"""Every slot is reread this often anyway, so that slow drift and wrong readings do not stick."""
# A slot that differs by more than the first is reread at once. One above the second is mostly a
# moving shadow but now and then a dark car, so it waits a few frames at most.
_CHANGED, _SUSPECT, _SUSPECT_FRAMES = 0.3, 0.2, 4
# A reading less sure than this may have caught a car in mid-turn, so it is suspect too.
_SURE = 0.97
# Keeps the sensor noise on bare tarmac from being stretched into a pattern.
_CONTRAST_FLOOR = 0.12
_STORED_STEP = 1 / 24


def _corner_weights() -> Array:
    steps = (np.arange(THUMBNAIL_PX, dtype=np.float32) + 0.5) / THUMBNAIL_PX
    u, v = (grid.ravel() for grid in np.meshgrid(steps, steps))
    return np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v])


_CORNER_WEIGHTS = _corner_weights()


def slot_thumbnails(grey: Image, outlines: Outlines) -> Array:
    """uint8 (slots, pixels): each outline stretched to a small square."""
    return quad_thumbnails(grey, outlines.quads)


def quad_thumbnails(grey: Image, quads: Array) -> Array:
    corners = quads * np.array(grey.shape[::-1], np.float32) - 0.5
    return cv2.remap(
        grey, _CORNER_WEIGHTS @ corners, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )


def signatures_of(thumbnails: Array) -> Array:
    """int8: the thumbnails without brightness and contrast, which passing clouds change."""
    levels = thumbnails.astype(np.float32)
    mean = levels.mean(axis=1, keepdims=True)
    levels -= mean
    deviation = np.sqrt(np.einsum("ij,ij->i", levels, levels) / levels.shape[1])[:, None]
    levels /= (deviation + _CONTRAST_FLOOR * mean + 1) * _STORED_STEP
    return levels.clip(-127, 127).astype(np.int8)


def difference(first: Array, second: Array) -> Array:
    """The mean gap between signatures along their last axis, in standard deviations."""
    gaps: Array = np.abs(first.astype(np.int16) - second).sum(axis=-1)
    return gaps * (_STORED_STEP / THUMBNAIL_PX**2)


@dataclass(frozen=True)
class GateMemory:
    """Each slot's last classification, and how it looked then."""

    signatures: Array
    probabilities: Array
    frames_seen: int = 1

    def due(self, signatures: Array) -> Array:
        """The indices of the slots to classify in a frame with these signatures."""
        gaps = difference(signatures, self.signatures)
        suspect = (gaps > _SUSPECT) | (np.abs(self.probabilities - 0.5) < _SURE - 0.5)
        patience = np.where(suspect, _SUSPECT_FRAMES, REFRESH_FRAMES)
        # Slots take turns, so that no one frame pays for them all.
        in_turn = (np.arange(len(gaps)) - self.frames_seen) % patience == 0
        return np.flatnonzero((gaps > _CHANGED) | in_turn)

    def after(self, reread: Array, signatures: Array, probabilities: Array) -> GateMemory:
        memory = GateMemory(self.signatures.copy(), self.probabilities.copy(), self.frames_seen + 1)
        memory.signatures[reread] = signatures[reread]
        memory.probabilities[reread] = probabilities
        return memory
