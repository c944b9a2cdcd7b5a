"""Lays out a lot's bays in rows."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from occupancy.vision.arrays import Array

HATCHED = "hatched"
"""The kind of a bay that is painted out, and so is no slot."""


@dataclass(frozen=True)
class Bay:
    name: str
    centre: tuple[float, float]
    heading: float
    """Radians anticlockwise from east: the way a car faces when it has driven in."""
    width: float
    length: float
    aisle_y: float
    kind: str = "standard"

    def to_world(self, along_and_across: Array) -> Array:
        """Ground points from metres along and across the bay, measured from its centre."""
        return place(along_and_across, self.centre, self.heading)

    @property
    def corners(self) -> Array:
        return self.to_world(rectangle(self.length, self.width))


@dataclass(frozen=True)
class Plan:
    bays: tuple[Bay, ...]
    verges: tuple[tuple[float, float], ...]
    """The y ranges of the planted strips between rows."""
    width: float
    depth: float


def rectangle(length: float, width: float) -> Array:
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (length / 2, width / 2)


def place(points: Array, centre: tuple[float, float], heading: float) -> Array:
    """Turns and moves points (..., 2) or (..., 3) on the ground."""
    cos, sin = np.cos(heading), np.sin(heading)
    placed = points.astype(np.float64)
    placed[..., :2] = placed[..., :2] @ np.array([[cos, sin], [-sin, cos]]) + centre
    return placed


def lay_out(
    rows: int,
    bays_per_row: int,
    *,
    angle_deg: float = 90,
    bay_width: float = 2.6,
    bay_length: float = 5.0,
    aisle: float = 6.0,
    verge: float = 1.6,
) -> Plan:
    """Rows run east and face each other in pairs across an aisle. An angle of 0 is kerbside."""
    angle = np.radians(angle_deg)
    step = bay_width / np.sin(angle) if angle_deg else bay_length
    row_depth = bay_length * np.sin(angle) + bay_width * np.cos(angle)
    bays: list[Bay] = []
    verges = []
    y = 0.0
    for row in range(rows):
        north_of_aisle = row % 2 == 1
        aisle_y = y - aisle / 2 if north_of_aisle else y + row_depth + aisle / 2
        heading = angle if north_of_aisle else -angle
        for column in range(bays_per_row):
            centre = ((column + 0.5) * step, y + row_depth / 2)
            name = f"{ascii_uppercase[row]}{column + 1}"
            bays.append(Bay(name, centre, heading, bay_width, bay_length, aisle_y))
        y += row_depth
        if north_of_aisle and verge and row < rows - 1:
            verges.append((y, y + verge))
        y += verge if north_of_aisle else aisle
    return Plan(tuple(bays), tuple(verges), bays_per_row * step, y)
