"""How a place in the frame looks, to tell whether the same vehicle still stands there."""

from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from occupancy.vision.arrays import Array, Image, Outline
from occupancy.vision.outlines import box_outline

_THUMBNAIL_PX = 8
_SIDE_PX = 6 * _THUMBNAIL_PX
_SQUARE = box_outline(0, 0, _SIDE_PX, _SIDE_PX).astype(np.float32)
_SCENE_STRIDE = 16
# Correlations, and differences in grey levels.
_ALIKE = 0.75, 28
_UNCHANGED = 0.92, 14
_OTHER_DIFFERENCE = 55
_SAME_LIGHT = 12


def light_of(pixels: Image) -> float:
    return round(max(float(pixels[::_SCENE_STRIDE, ::_SCENE_STRIDE].mean()), 1), 1)


class Looks(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    thumbnail: bytes
    light: float
    """The whole frame's mean brightness."""

    @classmethod
    def of(cls, pixels: Image, window: Outline, light: float) -> Self:
        """`window` is four corners in 0-1 image coordinates, and `light` the frame's `light_of`."""
        corners = (window * pixels.shape[1::-1]).astype(np.float32)
        warp = cv2.getPerspectiveTransform(corners, _SQUARE)
        patch = cv2.warpPerspective(pixels, warp, (_SIDE_PX,) * 2, borderMode=cv2.BORDER_REPLICATE)
        thumbnail = cv2.resize(patch, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
        return cls(thumbnail=thumbnail.tobytes(), light=light)

    def is_like(self, other: Looks) -> bool:
        """Whatever stands there has not moved. A sudden change of light can deny it."""
        return self._agrees(other, *_ALIKE)

    def is_unchanged_from(self, other: Looks) -> bool:
        """Strict enough to vouch alone for a vehicle, though a neighbour fills half its window."""
        return self._agrees(other, *_UNCHANGED)

    def is_other_than(self, other: Looks) -> bool:
        """Something else stands there, and the light does not explain it."""
        same_light = abs(self.light - other.light) < _SAME_LIGHT
        return same_light and self._difference(other) > _OTHER_DIFFERENCE

    def _agrees(self, other: Looks, least_correlation: float, most_difference: float) -> bool:
        a, b = (levels - levels.mean() for levels in (self._levels, other._levels))
        correlation = a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1)
        return bool(correlation > least_correlation and self._difference(other) < most_difference)

    def _difference(self, other: Looks) -> float:
        return float(np.abs(self._levels - other._levels * self.light / other.light).mean())

    @property
    def _levels(self) -> Array:
        return np.frombuffer(self.thumbnail, np.uint8).astype(np.float64)
