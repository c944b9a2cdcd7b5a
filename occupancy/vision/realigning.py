"""Finds a scene again after its camera has been turned or zoomed, for a person to confirm."""

import cv2
import numpy as np

from occupancy.vision.arrays import Image
from occupancy.vision.drift import Reference
from occupancy.vision.motion import STILL, Motion
from occupancy.vision.outlines import WHOLE_FRAME

_WIDTH_PX = 640
_FEATURES = 2000
_DISTINCT = 0.8
_TOLERANCE_PX = 2.5
_MIN_PAIRS = 20


def find_motion(reference: Image, grey: Image) -> Motion | None:
    """Features give a first guess. Rows of like cars mislead them, so the tiles must agree."""
    tiles = Reference(reference)
    if not tiles.can_locate:
        return None
    size = _WIDTH_PX, max(round(_WIDTH_PX / tiles.aspect), 1)
    before, after = (cv2.resize(g, size, interpolation=cv2.INTER_AREA) for g in (reference, grey))
    # A turned camera changes the perspective, which only the features' homography follows.
    if (guess := _feature_motion(before, after)) and (
        match := tiles.near(guess.undone(after, cv2.BORDER_CONSTANT), STILL)
    ):
        return Motion(tuple((guess.matrix @ match.motion.matrix).flat))
    match = tiles.locate(grey)
    return match.motion if match else None


def _feature_motion(before: Image, after: Image) -> Motion | None:
    sift = cv2.SIFT.create(_FEATURES)
    (points, looks), (later_points, later_looks) = (
        sift.detectAndCompute(grey, None) for grey in (before, after)
    )
    if min(len(points), len(later_points)) < _MIN_PAIRS:
        return None
    pairs = np.array(
        [
            (points[best.queryIdx].pt, later_points[best.trainIdx].pt)
            for best, second in cv2.BFMatcher().knnMatch(looks, later_looks, k=2)
            if best.distance < _DISTINCT * second.distance
        ]
    )
    if len(pairs) < _MIN_PAIRS:
        return None
    matrix, agreeing = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.USAC_MAGSAC, _TOLERANCE_PX)
    if matrix is None or agreeing.sum() < _MIN_PAIRS:
        return None
    motion = Motion.from_pixels(matrix, (before.shape[1], before.shape[0]))
    return motion if cv2.isContourConvex(motion.of(WHOLE_FRAME).astype(np.float32)) else None
