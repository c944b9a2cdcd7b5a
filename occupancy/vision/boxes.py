"""Vehicles as 3D boxes: as an image shows them, and standing on the ground."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import cv2
import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.ground import Projection, lengths, rotated

SQUARE = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])
_CUBE = np.column_stack([np.tile(SQUARE / 2, (2, 1)), np.repeat([0, 1], 4)])
# What the ground says of a box's sides is believed within this factor of what its anchor says.
_SIZE_SLACK = 1.15
# Beyond this factor it cannot be a vehicle on this ground, but a poster, or one on another road.
_IMPLAUSIBLE = 1.7
_MAX_SHARED, _TOUCHING_M, _ENOUGH_TO_SCALE = 0.25, 6, 5


@dataclass(frozen=True)
class Vehicle:
    centre: tuple[float, float]
    """Metres, in its camera's ground frame."""
    heading: float
    """Radians anticlockwise from x. Front and back are not told apart."""
    size: tuple[float, float, float]
    """Length, width and height in metres."""
    score: float = 1.0
    spread_m: tuple[float, float] = (0.0, 0.0)
    """The expected error of its centre, along it and across it."""

    @cached_property
    def footprint(self) -> Array:
        return self.corners[:4, :2]

    @property
    def corners(self) -> Array:
        """(8, 3): the footprint's, then those above them."""
        return corners_of([self])[0]


def corners_of(vehicles: Sequence[Vehicle]) -> Array:
    """(vehicles, 8, 3): each one's `corners`."""
    numbers = np.array([(*v.centre, v.heading, *v.size) for v in vehicles]).reshape(-1, 1, 6)
    offsets = _CUBE * numbers[..., 3:]
    ground = rotated(offsets[..., :2], numbers[..., 2]) + numbers[..., :2]
    return np.concatenate([ground, offsets[..., 2:]], axis=-1)


@dataclass(frozen=True)
class Sightings:
    """Boxes in 0-1 image coordinates, which hold whatever the calibration."""

    bases: Array
    """(count, 2): the middle of each footprint."""
    axes: Array
    """(count, 3, 2): from there to an end, to a side, and to the top."""
    sizes: Array
    """(count, 3): metres, judged by looks alone."""
    scores: Array
    spreads_m: Array

    def __len__(self) -> int:
        return len(self.bases)

    def __getitem__(self, chosen: Array) -> Sightings:
        return Sightings(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def of(cls, vehicles: Sequence[Vehicle], camera: Projection) -> Sightings:
        centres = np.array([v.centre for v in vehicles], float).reshape(-1, 2)
        sizes = np.array([v.size for v in vehicles], float).reshape(-1, 3)
        return cls(
            camera.to_image(centres),
            box_axes(camera, centres, np.array([v.heading for v in vehicles]), sizes),
            sizes,
            np.array([v.score for v in vehicles]),
            np.array([v.spread_m for v in vehicles]).reshape(-1, 2),
        )

    @property
    def footprints(self) -> Array:
        """(count, 4, 2), without the perspective within each."""
        return self.bases[:, None] + SQUARE @ self.axes[:, :2]

    def measured(self, camera: Projection, min_dip: float = 0.0) -> tuple[Array, Array, Array]:
        """Centres, headings and the vectors (count, 2, 2) along and across each, on the ground."""
        # A short step each way keeps the ends of a far, flat box below the horizon.
        steps = 0.1 * np.stack([self.axes[:, :2], -self.axes[:, :2]])
        ends = camera.to_ground(self.bases[:, None] + steps, min_dip)
        sides = 10 * (ends[0] - ends[1])
        # Squaring makes a direction equal its opposite, and weighs the longer side more.
        squared = (sides[..., 0] + 1j * sides[..., 1]) ** 2
        headings = np.angle(squared[:, 0] - squared[:, 1]) / 2
        return camera.to_ground(self.bases, min_dip), headings, sides

    def on_ground(self, camera: Projection) -> list[Vehicle]:
        centres, headings, sides = self.measured(camera)
        steps = lengths(camera.image_steps(centres)).max(axis=-1)
        seen = (lengths(self.axes * (1, camera.aspect)) / (self.sizes * (0.5, 0.5, 1))).max(axis=-1)
        ratios = lengths(sides) / self.sizes[:, :2]
        scales = seen / steps
        # If all seem too large or small, so are the metres that the bays' width gave.
        sure = scales[(self.scores > 0.5) & (scales > 0)]
        common = np.median(sure).clip(0.5, 2) if len(sure) >= _ENOUGH_TO_SCALE else 1
        plausible = (np.abs(np.log(scales / common)) < np.log(_IMPLAUSIBLE)) & (ratios > 0).all(1)
        sizes = self.sizes * common
        sizes[:, :2] *= (ratios / common).clip(1 / _SIZE_SLACK, _SIZE_SLACK)
        columns = centres, headings, sizes, self.scores, self.spreads_m
        vehicles = [
            Vehicle(tuple(centre), heading, tuple(size), score, tuple(spread))
            for centre, heading, size, score, spread in zip(
                *(column[plausible].tolist() for column in columns), strict=True
            )
        ]
        return _without_collisions(vehicles)


def _without_collisions(vehicles: list[Vehicle]) -> list[Vehicle]:
    """Two cannot stand on one spot, so the less sure is a shadow or parts of its neighbours."""
    ranked = sorted(vehicles, key=lambda vehicle: -vehicle.score)
    footprints = corners_of(ranked)[:, :4, :2].astype(np.float32)
    centres, kept = footprints.mean(axis=1), dict[int, Vehicle]()
    for index, centre in enumerate(centres):
        near = np.flatnonzero(lengths(centres[:index] - centre) < _TOUCHING_M).tolist()
        others = (footprints[other] for other in near if other in kept)
        shared = sum(cv2.intersectConvexConvex(footprints[index], other)[0] for other in others)
        if shared < _MAX_SHARED * ranked[index].size[0] * ranked[index].size[1]:
            kept[index] = ranked[index]
    return list(kept.values())


def box_axes(camera: Projection, centres: Array, headings: Array, sizes: Array) -> Array:
    """`Sightings.axes` of boxes that stand at `centres`."""
    steps = camera.image_steps(centres) / (1, camera.aspect)
    sides = rotated(np.eye(2) * sizes[:, :2, None] / 2, headings[:, None]) @ steps[:, :2]
    up = camera.to_image(np.column_stack([centres, sizes[:, 2]])) - camera.to_image(centres)
    return np.concatenate([sides, up[:, None]], axis=1)
