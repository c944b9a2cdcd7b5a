"""Reads slots from the boxes that an object detector finds in the whole frame."""

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.graph import Graph
from occupancy.vision.model_file import Heuristic, ModelFile
from occupancy.vision.outlines import Outlines

ASPECT = 0.75


def detector_size(width_px: int) -> tuple[int, int]:
    """Every frame is stretched to one shape, as the exported graph has only one."""
    return width_px, round(width_px * ASPECT)


def detector_view(frame: Image, width_px: int) -> Image:
    return cv2.resize(frame, detector_size(width_px), interpolation=cv2.INTER_AREA)


def fits(slots: Array, boxes: Array, heuristic: Heuristic) -> Array:
    """(slots, boxes): how well each box fits each slot, from 0 to 1. Both are (count, 2, 2) bounds.

    `overlap` is the share of the slot that the box covers. `centre` falls with the distance between
    their centres, to nothing at the box's shorter side.
    """
    (low, high), (box_low, box_high) = slots[:, None].transpose(2, 0, 1, 3), boxes.swapaxes(0, 1)
    if heuristic == "overlap":
        shared = (np.minimum(high, box_high) - np.maximum(low, box_low)).clip(0).prod(axis=-1)
        return shared / np.maximum((high - low).prod(axis=-1), 1e-9)
    apart = np.linalg.norm(low + high - box_low - box_high, axis=-1) / 2
    return (1 - apart / np.maximum((box_high - box_low).min(axis=-1), 1e-9)).clip(0)


class Classifier:
    def __init__(self, model: ModelFile) -> None:
        manifest, network = model.manifest, model.manifest.networks[0]
        assert manifest.heuristic and manifest.threshold
        self._heuristic, self._threshold = manifest.heuristic, manifest.threshold
        self._graph, self._px = Graph(model.graphs[network.name]), network.patch_px

    def evidence(self, frame: Image, outlines: Outlines, chosen: Array) -> Array:
        """For each slot, the best product of a box's score and its fit."""
        found = self._graph.run("boxes", (None, 5), frame=detector_view(frame, self._px))
        slots = outlines.bounds[chosen] * detector_size(self._px)
        fitting = fits(slots, found[:, :4].reshape(-1, 2, 2), self._heuristic)
        return (fitting * found[:, 4]).max(axis=1, initial=0)

    def read(self, frame: Image, outlines: Outlines, chosen: Array) -> Array:
        evidence = self.evidence(frame, outlines, chosen)
        return np.interp(evidence, (0, self._threshold, 1), (0, 0.5, 1))
