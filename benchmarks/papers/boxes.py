"""Slot status from 3D boxes, with ROC curves, and how well the boxes are placed by distance."""

from functools import cache, partial
from itertools import pairwise

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from benchmarks.papers.ledger import Cells, score
from benchmarks.papers.study import Study, day_of
from occupancy.vision.boxes import Vehicle
from occupancy.vision.frames import decode_frame
from occupancy.vision.methods import Classifier, classifier_for
from occupancy.vision.vehicles import VehicleReader
from training.formats.box_frames import BoxFrame
from training.formats.kitti import MatrixCamera, read_boxes
from training.learning.methods.registry import METHODS
from training.learning.methods.slots import Slots
from training.learning.scores import Confusion
from training.learning.vehicles.precision import box_overlap

STATUS = "Slot status"
_BANDS_M = 0, 30, 60, 90, 200
_OVERLAPS = 0.25, 0.5, 0.7
_NEAR_M = 3.0


def run(study: Study) -> None:
    @cache
    def classifier(name: str) -> Classifier:
        return classifier_for(study.trained(METHODS[name], study.acpds("train")))

    def status(name: str, slots: Slots) -> Cells:
        frames = slots.by_frame()
        read = np.concatenate(
            [classifier(name).read(f.pixels(), f.outlines, f.chosen) for f in frames]
        )
        false_alarms, hits, _ = roc_curve(slots.states, read.round(2))
        return {
            "Error": score(Confusion.of(slots.states, read)),
            "Area under ROC": f"{roc_auc_score(slots.states, read):.4f}",
            "_roc": np.round([false_alarms, hits], 4).tolist(),
        }

    busy_day = study.slots("pklot", lambda f: day_of(f) == "2013-04-15", 1 if study.full else 4)
    for site, slots in (("ACPDS valid", study.acpds("valid")), ("UFPR05 04-15", busy_day)):
        for name in ("box-centre", "three-slots"):
            row = f"{site}: {METHODS[name].title}"
            study.ledger.measure(STATUS, row, partial(status, name, slots))
    for folder in ("dair-v2x", "kitti"):
        _localisation(study, folder)


def _localisation(study: Study, folder: str) -> None:
    @cache
    def cars() -> list[tuple[float, float, float]]:
        """For each labelled car: its distance, its best overlap, and the nearest box's offset."""
        reader, measured = VehicleReader(), []
        for frame in read_boxes(study.data / folder):
            found = reader.sight(decode_frame(frame.jpeg)).on_ground(frame.camera)
            for car in frame.vehicles:
                best = max((box_overlap(box, car, by_volume=False) for box in found), default=0)
                offsets = (np.hypot(*np.subtract(box.centre, car.centre)) for box in found)
                measured.append((_distance_m(car, frame), best, min(offsets, default=np.inf)))
        return measured

    def band(near: float, far: float) -> Cells:
        distances, overlaps, offsets = np.array(cars()).T
        inside = (near <= distances) & (distances < far)
        close = offsets[inside & (offsets < _NEAR_M)]
        return {
            "Cars": int(inside.sum()),
            f"With a box within {_NEAR_M:.0f} m": len(close),
            "Median offset m": float(np.median(close)) if len(close) else "",
        } | {f"Overlap ≥ {least}": int((overlaps[inside] >= least).sum()) for least in _OVERLAPS}

    for near, far in pairwise(_BANDS_M):
        study.ledger.measure(
            "Localisation", f"{folder}, {near} to {far} m", partial(band, near, far)
        )


def _distance_m(car: Vehicle, frame: BoxFrame) -> float:
    assert isinstance(frame.camera, MatrixCamera)
    matrix = np.array(frame.camera.matrix)
    camera = -np.linalg.solve(matrix[:, :3], matrix[:, 3])
    return float(np.hypot(*(camera[:2] - car.centre)))
