"""A pinhole camera over a flat lot. The world is in metres: x east, y north, z up."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from occupancy.vision.arrays import Array

NEAR_M = 0.5


@dataclass(frozen=True)
class PinholeCamera:
    position: tuple[float, float, float]
    yaw_deg: float
    """Clockwise from north."""
    pitch_deg: float
    """Below the horizon; 90 looks straight down."""
    fov_deg: float
    width: int
    height: int

    @cached_property
    def matrix(self) -> Array:
        """3x4, from world points to pixels."""
        yaw, pitch = np.radians(self.yaw_deg), np.radians(self.pitch_deg)
        forward = np.array(
            [np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), -np.sin(pitch)]
        )
        right = np.array([np.cos(yaw), -np.sin(yaw), 0.0])
        rotation = np.stack([right, np.cross(forward, right), forward])
        lens = np.array(
            [[self.focal_px, 0, self.width / 2], [0, self.focal_px, self.height / 2], [0, 0, 1]]
        )
        return lens @ np.column_stack([rotation, -rotation @ self.position])

    @property
    def focal_px(self) -> float:
        return float(self.width / 2 / np.tan(np.radians(self.fov_deg) / 2))

    @property
    def horizon_px(self) -> float:
        return float(self.height / 2 - self.focal_px * np.tan(np.radians(min(self.pitch_deg, 89))))

    @property
    def ground_homography(self) -> Array:
        return self.matrix[:, [0, 1, 3]]

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels (..., 2) and depths (...) of world points (..., 3) or ground points (..., 2)."""
        matrix = self.matrix if points.shape[-1] == 3 else self.ground_homography
        seen = points @ matrix[:, :-1].T + matrix[:, -1]
        return seen[..., :2] / np.maximum(seen[..., 2:], NEAR_M / 2), seen[..., 2]

    def scaled(self, factor: float) -> "PinholeCamera":
        return replace(self, width=round(self.width * factor), height=round(self.height * factor))
