"""Serves every kind of model file. Each takes a frame and outlines, and gives probabilities."""

from importlib import import_module
from typing import Protocol

from occupancy.vision.arrays import Array, Image
from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.model_file import ModelFile
from occupancy.vision.outlines import Outlines

# Imported when needed, since SciPy would double the time that the cascade takes to start.
_MODULES = {
    "crop-network": "crop_network",
    "keypoints": "keypoints",
    "detector": "detector",
    "vehicle-boxes": "vehicle_boxes",
}


class Classifier(Protocol):
    def read(self, frame: Image, outlines: Outlines, chosen: Array) -> Array:
        """The probability that each of the `chosen` outlines is occupied."""


def classifier_for(model: ModelFile) -> Classifier:
    if model.manifest.is_cascade:
        return CpuClassifier(model)
    return import_module(f"{__name__}.{_MODULES[model.manifest.method]}").Classifier(model)
