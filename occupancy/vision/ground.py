"""A camera above flat ground: from metres to the image and back."""

import math
from abc import ABC, abstractmethod
from functools import lru_cache

import cv2
import numpy as np
from pydantic import BaseModel

from occupancy.vision.arrays import Array

_LOOKING_DOWN = np.diag([1.0, -1.0, -1.0])
_MID_LINES = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) / 2
_STEP_M = 0.05


class Projection(BaseModel, ABC, frozen=True):
    aspect: float
    """The frame's height over its width."""

    @abstractmethod
    def to_image(self, points: Array) -> Array:
        """0-1 image coordinates of points (..., 3) or ground points (..., 2), in metres."""

    @abstractmethod
    def to_ground(self, image_points: Array, min_dip: float = 0.0) -> Array:
        """Metres (..., 2); NaN above the horizon, unless rays are bent down to `min_dip`."""

    def image_steps(self, ground_points: Array) -> Array:
        """(..., 3, 2): how far a metre along x, y and z moves each point, in frame widths."""
        raised = np.concatenate([ground_points, np.zeros_like(ground_points[..., :1])], axis=-1)
        moved = self.to_image(raised[..., None, :] + np.eye(4, 3) * _STEP_M)
        return (moved[..., :3, :] - moved[..., 3:, :]) * (1 / _STEP_M, self.aspect / _STEP_M)


class GroundCamera(Projection, frozen=True):
    """It stands at (0, 0, `height_m`), with x to its right, y ahead and z up."""

    focal: float
    """In frame widths."""
    tilt: tuple[float, float]
    """Radians up from looking straight down, about its x and y axes."""
    height_m: float
    distortion: float = 0.0
    """The division model's term, with radii in focal lengths: 0 is a pinhole, -1/3 a fisheye."""

    @property
    def rotation(self) -> Array:
        """From ground axes to the camera's: x right, y down, z along its line of sight."""
        return _rotation(*self.tilt)

    @property
    def pitch_deg(self) -> float:
        """Below the horizon."""
        return 90 - math.degrees(math.hypot(*self.tilt))

    def in_view_space(self, points: Array) -> Array:
        """Points (..., 3), or ground points (..., 2), in the camera's axes."""
        rotation = self.rotation
        return points @ rotation[:, : points.shape[-1]].T - self.height_m * rotation[:, 2]

    def to_image(self, points: Array) -> Array:
        seen = self.in_view_space(np.asarray(points, dtype=np.float64))
        across, depth = seen[..., :2], seen[..., 2:]
        spread = np.sqrt(depth**2 - 4 * self.distortion * (across**2).sum(axis=-1, keepdims=True))
        flat = across / np.maximum((depth + spread) / 2, 1e-3)
        return 0.5 + flat * (self.focal, self.focal / self.aspect)

    def rays(self, image_points: Array) -> Array:
        """Unit directions (..., 3), in ground axes, of what 0-1 image points show."""
        flat = (np.asarray(image_points) - 0.5) / (self.focal, self.focal / self.aspect)
        depth = 1 + self.distortion * (flat**2).sum(axis=-1, keepdims=True)
        rays = np.concatenate([flat, depth], axis=-1) @ self.rotation
        return rays / np.sqrt((rays**2).sum(axis=-1, keepdims=True))

    def to_ground(self, image_points: Array, min_dip: float = 0.0) -> Array:
        rays = self.rays(image_points)
        dip = np.maximum(-rays[..., 2:], min_dip)
        return rays[..., :2] * (self.height_m / np.where(dip > 0, dip, np.nan))


@lru_cache(maxsize=256)
def _rotation(up: float, aside: float) -> Array:
    return cv2.Rodrigues(np.array([-up, -aside, 0.0]))[0] @ _LOOKING_DOWN


def rotated(vectors: Array, angles: Array | float) -> Array:
    """Vectors (..., 2) turned anticlockwise."""
    cos, sin, x, y = np.cos(angles), np.sin(angles), vectors[..., 0], vectors[..., 1]
    return np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1)


def cross(first: Array, second: Array) -> Array:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def lengths(vectors: Array) -> Array:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def mid_lines(quads: Array) -> Array:
    """(..., 2, 2): the two vectors that join the middles of each quad's opposite sides."""
    return _MID_LINES @ quads
