"""Reads slots from the shipped network's 3D boxes: by their centres, or by units of three slots."""

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.boxes import Sightings
from occupancy.vision.calibration import Hints, calibrate
from occupancy.vision.errors import BadInput
from occupancy.vision.graph import Graph
from occupancy.vision.methods.crops import calibration_of
from occupancy.vision.model_file import ModelFile
from occupancy.vision.odds import sigmoid
from occupancy.vision.outlines import Outlines
from occupancy.vision.site import Site
from occupancy.vision.units import HYPOTHESES, unit_features, votes_by_slot
from occupancy.vision.vehicles import VehicleReader


def centre_scores(sightings: Sightings, outlines: Outlines) -> Array:
    """(slots, 1): the score of the surest box whose centre stands in each slot, or 0."""
    scores = np.zeros((len(outlines), 1), np.float32)
    for centre, score in zip(sightings.bases, sightings.scores, strict=True):
        near = ((outlines.bounds[:, 0] <= centre) & (centre <= outlines.bounds[:, 1])).all(axis=1)
        for slot in np.flatnonzero(near):
            contour = outlines.polygons[slot].astype(np.float32)
            if cv2.pointPolygonTest(contour, centre.tolist(), False) >= 0:
                scores[slot] = np.maximum(scores[slot], score)
    return scores


def units_of(sightings: Sightings, outlines: Outlines, frame: Image) -> tuple[Array, Array]:
    """Each unit's three slots, and its features. A view that is in doubt has none."""
    size = frame.shape[1], frame.shape[0]
    first = calibration_of(outlines, size)
    site = Site(outlines, size, calibrate(outlines, size, Hints(), sightings, first))
    if site.calibration.doubt or not len(site.units):
        return np.empty((0, 3), int), np.empty((0, 10), np.float32)
    features = unit_features(sightings.on_ground(site.camera), site, site.units)
    return site.units, features.astype(np.float32)


class Classifier:
    def __init__(self, model: ModelFile) -> None:
        if "centre" not in model.graphs:
            raise BadInput("the model has no network named centre")
        self._graphs = {name: Graph(graph) for name, graph in model.graphs.items()}
        self._vehicles = VehicleReader()

    def read(self, frame: Image, outlines: Outlines, chosen: Array) -> Array:
        """A slot's units vote on it. One that is in no unit goes by the centres."""
        sightings, count = self._vehicles.sight(frame), len(outlines)
        scores = centre_scores(sightings, outlines)
        logits = self._graphs["centre"].run("logits", (count, 1), features=scores)
        probabilities = sigmoid(logits[:, 0].astype(np.float64))
        if regression := self._graphs.get("units"):
            units, features = units_of(sightings, outlines, frame)
            logits = regression.run("logits", (len(units), len(HYPOTHESES)), features=features)
            votes = votes_by_slot(logits, units, count)
            probabilities = np.where(np.isnan(votes), probabilities, votes)
        return probabilities[chosen].clip(0, 1)
