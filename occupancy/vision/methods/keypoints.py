"""Reads each slot from the SIFT descriptors of its crop."""

from collections.abc import Sequence

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.graph import Graph
from occupancy.vision.methods.crops import cut_crops
from occupancy.vision.model_file import ModelFile
from occupancy.vision.odds import sigmoid
from occupancy.vision.outlines import Outlines

DESCRIPTOR_LENGTH = 128


def descriptors_of(crops: Sequence[Image], px: int) -> list[Array]:
    """float32 (keypoints, 128) for each crop."""
    sift, nothing = cv2.SIFT.create(), np.empty((0, DESCRIPTOR_LENGTH), np.float32)
    greys = (cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (px, px)) for crop in crops)
    found = (sift.detectAndCompute(grey, None)[1] for grey in greys)
    return [nothing if descriptors is None else descriptors for descriptors in found]


class Classifier:
    def __init__(self, model: ModelFile) -> None:
        assert model.manifest.crop
        self._crop, network = model.manifest.crop, model.manifest.networks[0]
        self._graph, self._px = Graph(model.graphs[network.name]), network.patch_px

    def read(self, frame: Image, outlines: Outlines, chosen: Array) -> Array:
        found = descriptors_of(cut_crops(frame, outlines, chosen, self._crop, self._px), self._px)
        logits = [self._graph.run("logit", (), descriptors=each) for each in found]
        return sigmoid(np.array(logits, np.float64))
