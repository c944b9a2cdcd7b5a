"""What one camera watches, laid on the ground."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.boxes import Vehicle, corners_of
from occupancy.vision.calibration import Calibration
from occupancy.vision.evidence import MIN_DIP, bay_shapes
from occupancy.vision.ground import GroundCamera
from occupancy.vision.outlines import Outlines

_NEAREST_SLOTS = 6
_MAX_GAP_M = 7.5


@dataclass(frozen=True)
class Site:
    outlines: Outlines
    frame_size: tuple[int, int]
    calibration: Calibration
    area: Outline | None = None
    """Where standing outside a slot is a violation; by default the whole frame."""
    no_parking: Sequence[Outline] = ()

    @property
    def camera(self) -> GroundCamera:
        assert self.calibration.camera, "only a calibrated site has a ground"
        return self.calibration.camera

    @cached_property
    def bays(self) -> Array:
        """(slots, 4, 2) in metres: each outline, or the smallest rectangle around it."""
        on_ground = self.outlines.mapped(lambda corners: self.camera.to_ground(corners, MIN_DIP))
        return on_ground.quads.astype(np.float64)

    @cached_property
    def centres(self) -> Array:
        return self.bays.mean(axis=1)

    @cached_property
    def shapes(self) -> tuple[Array, Array, Array]:
        """Each bay's width, length and long axis."""
        return bay_shapes(self.bays)

    @cached_property
    def centre_index(self) -> KDTree:
        return KDTree(self.centres)

    @cached_property
    def units(self) -> Array:
        """(units, 3): each slot between its two neighbours along its row."""
        if len(self.centres) < 3:
            return np.empty((0, 3), int)
        gaps, nearest = self.centre_index.query(
            self.centres, min(_NEAREST_SLOTS + 1, len(self.centres))
        )
        gaps, nearest = np.atleast_2d(gaps)[:, 1:], np.atleast_2d(nearest)[:, 1:]
        ways = (self.centres[nearest] - self.centres[:, None]) / np.maximum(gaps, 1e-6)[..., None]
        opposite = ((ways * ways[:, :1]).sum(axis=-1) < -0.8) & (gaps < _MAX_GAP_M)
        middles = np.flatnonzero(opposite.any(axis=1))
        return np.column_stack(
            [nearest[middles, 0], middles, nearest[middles, opposite[middles].argmax(axis=1)]]
        )

    def shares(self, vehicles: Sequence[Vehicle]) -> list[dict[int, float]]:
        """For each, the share of its footprint in each slot that it touches, largest first."""
        if not (vehicles and len(self.outlines)):
            return [{} for _ in vehicles]
        ranks = list(range(1, min(_NEAREST_SLOTS, len(self.centres)) + 1))
        centres = np.array([vehicle.centre for vehicle in vehicles])
        nearest = np.asarray(self.centre_index.query(centres, ranks)[1])
        footprints = corners_of(vehicles)[:, :4, :2].astype(np.float32)
        bays, shares = self.bays.astype(np.float32), []
        for vehicle, footprint, slots in zip(vehicles, footprints, nearest.tolist(), strict=True):
            areas = [(cv2.intersectConvexConvex(footprint, bays[slot])[0], slot) for slot in slots]
            ranked, whole = sorted(areas, key=lambda pair: -pair[0]), math.prod(vehicle.size[:2])
            shares.append({slot: area / whole for area, slot in ranked if area > 0})
        return shares
