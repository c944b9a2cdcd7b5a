"""Finds the vehicles in a frame with the shipped network."""

import math
from pathlib import Path

from occupancy.vision.arrays import Image
from occupancy.vision.box_detector import WEIGHTS, BoxDetector
from occupancy.vision.boxes import Sightings

SHIPPED_VEHICLES = WEIGHTS / "vehicles.onnx"
USUAL_SCALE = 0.7
_MIN_PIXELS, _MAX_PIXELS = 450_000, 2_000_000
_MIN_SCORE = 0.3


def network_scale(width: int, height: int) -> float:
    """The scale at which the network sees a frame; its time goes with the pixels."""
    pixels = width * height
    return min(1, math.sqrt(min(max(USUAL_SCALE**2 * pixels, _MIN_PIXELS), _MAX_PIXELS) / pixels))


class VehicleReader:
    def __init__(self, path: Path = SHIPPED_VEHICLES) -> None:
        self._detector = BoxDetector(path)

    def sight(self, pixels: Image, min_score: float = _MIN_SCORE) -> Sightings:
        """Needs no calibration: `Sightings.on_ground` stands the boxes on the ground plane."""
        height, width = pixels.shape[:2]
        return self._detector.detect(
            pixels, max(round(width * network_scale(width, height)), 1), min_score
        )
