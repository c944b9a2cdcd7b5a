"""Runs a box network, and merges the cells that saw the same thing into one sighting."""

from pathlib import Path

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.boxes import Sightings
from occupancy.vision.errors import about
from occupancy.vision.graph import Graph

WEIGHTS = Path(__file__).parent.parent / "weights"
COARSEST_STRIDE = 32
# What a network says for each cell, in pixels and metres. The two ground axes have their angles
# doubled, since each is as good as its opposite.
SCORE, BASE, AXES, SPREAD, SIZE = 0, slice(1, 3), slice(3, 9), slice(9, 11), slice(11, 14)
PADDING_LEVEL = 114
_MIN_CELL_SCORE = 0.15
_MAX_CELLS = 6_000
_SAME_WITHIN = 1.25


class BoxDetector:
    def __init__(self, path: Path) -> None:
        with about(path):
            self._graph = Graph(path.read_bytes())

    def detect(self, pixels: Image, width: int, min_score: float) -> Sightings:
        """Looks at the frame scaled to `width`."""
        size = width, max(round(width * pixels.shape[0] / pixels.shape[1]), 1)
        how = cv2.INTER_AREA if width < 0.6 * pixels.shape[1] else cv2.INTER_LINEAR
        right, below = (-side % COARSEST_STRIDE for side in size)
        scaled = cv2.resize(pixels, size, interpolation=how)
        padded = cv2.copyMakeBorder(
            scaled, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(PADDING_LEVEL,) * 3
        )
        cells = self._graph.run("cells", (1, None, SIZE.stop), frames=padded[None])[0]
        return sightings_of(cells, size, min_score)


def sightings_of(cells: Array, size: tuple[int, int], min_score: float) -> Sightings:
    cells = cells[cells[:, SCORE] > _MIN_CELL_SCORE].astype(np.float64)
    cells = cells[np.argsort(-cells[:, SCORE])[:_MAX_CELLS]]
    weights = cells[:, SCORE] / cells[:, SPREAD].prod(axis=1)
    axes = undoubled(cells[:, AXES].reshape(-1, 3, 2)) * np.array([1, 1, 0.25])[:, None]
    nearness = np.linalg.inv(axes.swapaxes(1, 2) @ axes + np.eye(2))
    waiting, merged = np.arange(len(cells)), []
    while len(waiting) and cells[best := waiting[0], SCORE] >= min_score:
        offsets = cells[waiting, BASE] - cells[best, BASE]
        distances = (offsets @ nearness[best] * offsets).sum(axis=1)
        agreeing = waiting[distances < 0.5]
        merged.append(weights[agreeing] @ cells[agreeing] / weights[agreeing].sum())
        merged[-1][SCORE] = cells[best, SCORE]
        waiting = waiting[distances > _SAME_WITHIN**2]
    boxes = np.array(merged).reshape(-1, cells.shape[1])
    return Sightings(
        boxes[:, BASE] / size,
        undoubled(boxes[:, AXES].reshape(-1, 3, 2)) / size,
        boxes[:, SIZE],
        boxes[:, SCORE],
        boxes[:, SPREAD],
    )


def doubled(axes: Array) -> Array:
    return _with_angles_times(2, axes)


def undoubled(axes: Array) -> Array:
    return _with_angles_times(0.5, axes)


def _with_angles_times(factor: float, axes: Array) -> Array:
    x, y = axes[..., 0], axes[..., 1]
    angles = np.arctan2(y, x) * (factor, factor, 1)
    return np.hypot(x, y)[..., None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
