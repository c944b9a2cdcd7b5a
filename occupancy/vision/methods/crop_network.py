"""Reads each slot's crop with one network."""

import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.graph import Graph
from occupancy.vision.methods.crops import cut_crops, stacked
from occupancy.vision.model_file import ModelFile
from occupancy.vision.odds import sigmoid
from occupancy.vision.outlines import Outlines

_BATCH = 16


class Classifier:
    def __init__(self, model: ModelFile) -> None:
        assert model.manifest.crop
        self._crop, network = model.manifest.crop, model.manifest.networks[0]
        self._graph, self._px = Graph(model.graphs[network.name]), network.patch_px

    def read(self, frame: Image, outlines: Outlines, chosen: Array) -> Array:
        crops = cut_crops(frame, outlines, chosen, self._crop, self._px)
        batches = (stacked(crops[i : i + _BATCH], self._px) for i in range(0, len(crops), _BATCH))
        logits = [self._graph.run("logits", (len(batch),), patches=batch) for batch in batches]
        return sigmoid(np.concatenate(logits).astype(np.float64))
