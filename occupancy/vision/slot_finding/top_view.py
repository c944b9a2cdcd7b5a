"""A frame rectified to show the ground from above."""

from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np
from scipy.ndimage import convolve1d

from occupancy.vision.arrays import Array, Image
from occupancy.vision.boxes import Vehicle
from occupancy.vision.evidence import MIN_DIP
from occupancy.vision.ground import GroundCamera, lengths, rotated
from occupancy.vision.slot_finding.candidates import Candidate
from occupancy.vision.slot_finding.paint import PX_PER_M, painted_bays

_PAINT_SCORE = 0.3
_MAX_SIDE_M, _TAKEN_WITHIN_M = 140, 1.8
_SURE_SCORE, _FAINTEST_SIDE = 0.8, 0.15
_SHIFTS_M = np.linspace(-1.2, 1.2, 35)
_PAINT_CONTRAST, _FAINTEST = 20, 0.6


class TopView:
    def __init__(self, frame: Image, vehicles: Sequence[Vehicle], camera: GroundCamera) -> None:
        """It covers the ground that the frame shows sharply enough to have lines."""
        self._vehicles = np.array([vehicle.centre for vehicle in vehicles]).reshape(-1, 2)
        size, ground = frame.shape[1::-1], np.full(frame.shape[:2], 255, np.uint8)
        for vehicle in vehicles:
            corners = camera.to_image(vehicle.corners) * size
            body = corners.mean(axis=0) + 0.85 * (corners - corners.mean(axis=0))
            cv2.fillConvexPoly(ground, cv2.convexHull(body.astype(np.int32)), (0,))
        grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 15)] * 2), axis=-1).reshape(-1, 2)
        spots = camera.to_ground(grid, MIN_DIP)
        px_per_m = lengths(camera.image_steps(spots)[:, :2]).min(axis=1) * size[0]
        sharp = spots[px_per_m >= min(PX_PER_M / 4, px_per_m.max())]
        self._corner = sharp.min(axis=0)
        sides = np.ptp(sharp, axis=0).clip(1, _MAX_SIDE_M)
        steps = np.meshgrid(*(np.arange(0, side, 1 / PX_PER_M) for side in sides))
        where = camera.to_image(self._corner + np.stack(steps, axis=-1)) * size - 0.5
        where = where.clip(-9, 2e4).astype(np.float32)
        self._pixels = cv2.remap(
            frame, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        self._ground = cv2.remap(ground, where, None, cv2.INTER_NEAREST)

    def painted_bays(self) -> list[Candidate]:
        quads = painted_bays(self._pixels, self._ground)
        return [Candidate(self._corner + quad / PX_PER_M, _PAINT_SCORE) for quad in quads]

    def between_lines(self, bay: Candidate) -> Candidate:
        """The bay slid sideways until its sides lie on paint, if there is any nearby."""
        paint = self._paint_by_shift(bay).mean(axis=1)
        shift = _SHIFTS_M[paint.argmax()] if paint.max() > _PAINT_CONTRAST / 2 else 0
        return Candidate(bay.quad + shift * rotated(bay.shape[2], np.pi / 2), bay.score)

    def marked(self, bays: Sequence[Candidate]) -> list[Candidate]:
        """Where most vacant bays have paint beside them, one with little is an aisle or a kerb."""
        centres = np.array([bay.centre for bay in bays]).reshape(-1, 1, 2)
        vacant = lengths(centres - self._vehicles).min(axis=1, initial=np.inf) > _TAKEN_WITHIN_M
        near = [self._paint_by_shift(bay)[np.abs(_SHIFTS_M) < 0.4] for bay in bays]
        paint = np.array([sides.mean(axis=1).max() for sides in near])
        if not vacant.any() or (usual := np.median(paint[vacant])) < _PAINT_CONTRAST:
            return list(bays)
        # Beyond a row's last line, only one side is painted.
        fainter = np.array([sides.max(axis=0).min() for sides in near])
        is_sure = np.array([bay.score > _SURE_SCORE for bay in bays])
        both_sides = is_sure | (fainter > _FAINTEST_SIDE * np.median(fainter[vacant]))
        return list(compress(bays, ~vacant | (both_sides & (paint > _FAINTEST * usual))))

    def _paint_by_shift(self, bay: Candidate) -> Array:
        """(shifts, 2): how much lies along each of its sides."""
        width, length, axis = bay.shape
        across = rotated(axis, np.pi / 2)
        offsets = (
            _SHIFTS_M[:, None, None] + np.array([-width / 2, width / 2])[:, None] + (-0.3, 0, 0.3)
        )
        along = np.linspace(-0.4, 0.4, 12)[:, None] * length * axis
        spots = bay.centre + offsets.reshape(-1, 1, 1) * across + along
        where = ((spots - self._corner) * PX_PER_M).astype(np.float32)
        levels = cv2.remap(self._pixels, where, None, cv2.INTER_LINEAR).max(axis=2).astype(float)
        left, middle, right = np.moveaxis(levels.reshape(*offsets.shape, -1), 2, 0)
        paint = (middle - np.maximum(left, right)).clip(0, 2 * _PAINT_CONTRAST).mean(axis=2)
        # Lines are seldom exactly a usual width apart, so each counts a little to either side.
        return (
            convolve1d(paint, np.hanning(7), axis=0, mode="constant")
            - 10 * np.abs(_SHIFTS_M)[:, None]
        )
