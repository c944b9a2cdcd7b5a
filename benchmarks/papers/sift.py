"""SIFT on photos from above, in three folds: on published slots, and on those that Radon finds."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.papers.ledger import Cells, score
from benchmarks.papers.study import Study
from occupancy.vision.arrays import Array, Image
from occupancy.vision.ground import lengths, mid_lines
from occupancy.vision.methods import classifier_for
from occupancy.vision.outlines import Outlines, overlap
from occupancy.vision.slot_finding.paint import PX_PER_M, painted_bays
from training.learning.methods.registry import METHODS, Method
from training.learning.scores import Confusion

_FOLDS, _SLOT_WIDTH_M, _MIN_OVERLAP = 3, 2.5, 0.5
# Photos of one scene stay in one fold.
_SAME_SCENE = {"17": "2", "25": "2", "26": "3", "30": "3", "27": "24", "28": "24"}


def radon_slots(photo: Image, published: Outlines) -> tuple[Outlines, Array]:
    """The bays found from paint alone, and the best of them for each published slot, or -1.

    The published slots give it only the photo's scale.
    """
    width_px = np.median(lengths(mid_lines(published.quads * photo.shape[1::-1])).min(axis=1))
    scale = PX_PER_M * _SLOT_WIDTH_M / width_px
    view = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found = painted_bays(view, np.full(view.shape[:2], 255, np.uint8)) / view.shape[1::-1]
    overlaps = [[_MIN_OVERLAP, *(overlap(bay, p) for bay in found)] for p in published.polygons]
    return Outlines(list(found)), np.argmax(overlaps, axis=1) - 1


def run(study: Study) -> None:
    aerial = study.slots("aerial")
    stems = [Path(aerial.frames[number].name).stem for number in aerial.frame_numbers]
    folds = np.unique([_SAME_SCENE.get(s, s) for s in stems], return_inverse=True)[1] % _FOLDS

    def trial(method: Method) -> Cells:
        truth, given, end_to_end, proposed = [], [], [], 0
        for fold in range(_FOLDS):
            classifier = classifier_for(study.trained(method, aerial[folds != fold]))
            for shown in aerial[folds == fold].by_frame():
                photo = shown.pixels()
                found, matches = radon_slots(photo, shown.outlines)
                every = np.arange(len(found))
                read = classifier.read(photo, found, every) if len(found) else np.empty(0)
                truth.append(aerial.every_state[shown.numbers])
                given.append(classifier.read(photo, shown.outlines, shown.chosen))
                end_to_end.append(np.append(read, np.nan)[matches[shown.chosen]])
                proposed += len(found)
        states, on_given, on_found = map(np.concatenate, (truth, given, end_to_end))
        was_found = ~np.isnan(on_found)
        return {
            "Error on published slots": score(Confusion.of(states, on_given)),
            "Error on found slots": score(Confusion.of(states[was_found], on_found[was_found])),
            "Error with missed slots": score(Confusion.of(states, on_found)),
            "Slots found": f"{was_found.sum()} of {len(states)}, in {proposed} proposals",
        }

    for method in (METHODS["sift-svm"], METHODS["sift-count"]):
        study.ledger.measure("Aerial photos, three folds", method.title, partial(trial, method))
