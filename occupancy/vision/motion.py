"""How a camera's picture has moved since its outlines were drawn."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from occupancy.vision.arrays import Array, Image, Outline
from occupancy.vision.outlines import WHOLE_FRAME, Outlines


def _to_pixels(size: tuple[int, int]) -> Array:
    """OpenCV puts whole coordinates at pixel centres; outlines put them at pixel corners."""
    return np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])


@dataclass(frozen=True)
class Motion:
    """A homography from the reference frame's 0-1 coordinates to another frame's."""

    entries: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)

    @classmethod
    def from_pixels(cls, matrix: Array, size: tuple[int, int]) -> Self:
        """From a 2x3 or 3x3 map between two images of `size`."""
        square = np.vstack([matrix, (0, 0, 1)])[:3]
        return cls(tuple((np.linalg.inv(_to_pixels(size)) @ square @ _to_pixels(size)).flat))

    @property
    def matrix(self) -> Array:
        return np.array(self.entries, np.float64).reshape(3, 3)

    def in_pixels(self, size: tuple[int, int]) -> Array:
        return _to_pixels(size) @ self.matrix @ np.linalg.inv(_to_pixels(size))

    def of(self, corners: ArrayLike) -> Outline:
        return cv2.perspectiveTransform(np.asarray(corners, np.float64)[None], self.matrix)[0]

    def of_all(self, outlines: Outlines) -> Outlines:
        return outlines if self == STILL else outlines.mapped(self.of)

    def undone(self, image: Image, border: int = cv2.BORDER_REPLICATE) -> Image:
        """The image as the camera would have taken it from its reference position."""
        if self == STILL:
            return image
        size = image.shape[1], image.shape[0]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = self.in_pixels(size)
        if self.entries[6:] == (0, 0, 1):
            return cv2.warpAffine(image, matrix[:2], size, None, flags, border)
        return cv2.warpPerspective(image, matrix, size, None, flags, border)

    def distance(self, other: Motion, aspect: float) -> float:
        """How far apart the two put a corner of the frame at most, in frame widths."""
        gaps = (self.of(WHOLE_FRAME) - other.of(WHOLE_FRAME)) / (1, aspect)
        return float(np.hypot(*gaps.T).max())


STILL = Motion()
