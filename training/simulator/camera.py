"""A camera placed over a flat lot. The world is in metres: x east, y north, z up."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.ground import GroundCamera, rotated

NEAR_M = 0.5
_MIN_DIP = 0.02
_GRID_STEP_PX = 4


@dataclass(frozen=True)
class SceneCamera:
    position: tuple[float, float, float]
    yaw_deg: float
    """Clockwise from north."""
    pitch_deg: float
    """Below the horizon; 90 looks straight down."""
    fov_deg: float
    """Before distortion, which widens it."""
    width: int
    height: int
    roll_deg: float = 0.0
    distortion: float = 0.0

    @classmethod
    def of(cls, lens: GroundCamera, width: int) -> SceneCamera:
        """In the lens's own ground frame."""
        fov = math.degrees(2 * math.atan(0.5 / lens.focal))
        roll = math.degrees(math.atan2(lens.tilt[1], lens.tilt[0]))
        size = width, round(width * lens.aspect)
        return cls((0, 0, lens.height_m), 0, lens.pitch_deg, fov, *size, roll, lens.distortion)

    @cached_property
    def lens(self) -> GroundCamera:
        up, roll = math.radians(90 - self.pitch_deg), math.radians(self.roll_deg)
        return GroundCamera(
            aspect=self.height / self.width,
            focal=0.5 / math.tan(math.radians(self.fov_deg) / 2),
            tilt=(up * math.cos(roll), up * math.sin(roll)),
            height_m=self.position[2],
            distortion=self.distortion,
        )

    def in_lens_frame(self, points: Array) -> Array:
        """World points (..., 3) or ground points (..., 2), in the ground frame of `lens`."""
        flat = rotated(points[..., :2] - self.position[:2], math.radians(self.yaw_deg))
        return np.concatenate([flat, points[..., 2:]], axis=-1)

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels (..., 2) and depths (...) of world points (..., 3) or ground points (..., 2)."""
        local = self.in_lens_frame(points)
        pixels = self.lens.to_image(local) * (self.width, self.height)
        return pixels, self.lens.in_view_space(local)[..., 2]

    def ground_seen(self, size: tuple[int, int]) -> tuple[Array, Array]:
        """For each pixel of a frame of `size`: the ground point, and whether there is one."""
        across, down = ((np.arange(n) + 0.5) / n for n in (side // _GRID_STEP_PX for side in size))
        grid = np.stack(np.meshgrid(across, down), axis=-1)
        local = self.lens.to_ground(grid, _MIN_DIP)
        ground = rotated(local, -math.radians(self.yaw_deg)) + self.position[:2]
        dips = -self.lens.rays(grid)[..., 2]
        return cv2.resize(ground.astype(np.float32), size), cv2.resize(dips, size) > _MIN_DIP

    def scaled(self, factor: float) -> SceneCamera:
        return replace(self, width=round(self.width * factor), height=round(self.height * factor))
