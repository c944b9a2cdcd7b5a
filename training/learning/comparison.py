"""Compares a new model with the active one on labelled frames. No torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.frames import inspect_frame
from occupancy.vision.methods import classifier_for
from occupancy.vision.model_file import ModelFile
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import pixels_for
from training.formats.dataset import CONDITIONS, LabelledFrame
from training.learning.scores import Confusion, verdict

_MAX_MISTAKES = 48


def compare(
    candidate: ModelFile, active: ModelFile, frames: Sequence[LabelledFrame]
) -> dict[str, Any]:
    """Every label of `frames` must have an outline. Those with a state are scored."""
    classifiers = [(model, classifier_for(model)) for model in (candidate, active)]
    readings = [np.empty((2, 0))]
    for frame in frames:
        outlines = Outlines([np.asarray(label.outline) for label in frame.labels])
        scored_slots = np.flatnonzero([label.occupied is not None for label in frame.labels])
        encoded = inspect_frame(frame.read())
        both = (
            each.read(pixels_for(model, encoded, outlines), outlines, scored_slots)
            for model, each in classifiers
        )
        readings.append(np.array(list(both)))
    new, old = np.concatenate(readings, axis=1)
    labels = [(f, label) for f in frames for label in f.labels if label.occupied is not None]
    truth = np.array([label.occupied for _, label in labels], dtype=bool)

    def scored(name: str, members: Array) -> dict[str, Any]:
        both = (Confusion.of(truth[members], read[members]).summary() for read in (new, old))
        return {"name": name, **dict(zip(("candidate", "active"), both, strict=True))}

    cameras = np.array([frame.camera for frame, _ in labels])
    conditions = {
        c: np.array([c in frame.conditions for frame, _ in labels], dtype=bool) for c in CONDITIONS
    }
    wrong = np.flatnonzero((new >= 0.5) != truth)
    worst = wrong[np.argsort(-np.abs(new - truth)[wrong])][:_MAX_MISTAKES]
    return {
        "verdict": verdict(truth, new, old),
        "overall": scored("All", np.ones(len(truth), bool)),
        "by_camera": [scored(str(camera), cameras == camera) for camera in np.unique(cameras)],
        "by_condition": [
            scored(name, members) for name, members in conditions.items() if members.any()
        ],
        "mistakes": [
            {
                "label": int(labels[i][1].where),
                "slot": labels[i][1].slot,
                "occupied": bool(truth[i]),
                "p_occupied": round(float(new[i]), 4),
            }
            for i in worst
        ],
    }
