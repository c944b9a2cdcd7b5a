"""Before a vehicle is blamed, the occupancy network must agree that one stands there.

The two were trained apart, so a shadow or a planter seldom fools both.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from occupancy.vision.arrays import Image
from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.ground import GroundCamera
from occupancy.vision.model_file import ModelFile
from occupancy.vision.outlines import Outlines
from occupancy.vision.parking_rules import Survey

_BAY_OVER_CAR = 1.1, 1.3, 1
_SURE = 0.9


@cache
def _shipped_classifier() -> CpuClassifier:
    return CpuClassifier(ModelFile.load())


def confirmed(survey: Survey, pixels: Image, camera: GroundCamera | None) -> Survey:
    """The survey, with each offender that is not confirmed left unjudged."""
    vehicles = list(survey.vehicles)
    offenders = [index for index, each in enumerate(vehicles) if each.violation]
    if not offenders or not camera:
        return survey
    boxes = (vehicles[index].vehicle for index in offenders)
    bays = [
        replace(box, size=tuple(np.multiply(box.size, _BAY_OVER_CAR))).footprint for box in boxes
    ]
    occupied = _shipped_classifier().read(pixels, Outlines([camera.to_image(bay) for bay in bays]))
    for index in np.array(offenders)[occupied < _SURE].tolist():
        vehicles[index] = vehicles[index].doubted()
    return replace(survey, vehicles=vehicles)
