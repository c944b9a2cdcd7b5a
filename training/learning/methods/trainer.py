"""From labelled slots to a model file, by any method of the registry."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from occupancy.vision.errors import BadInput
from occupancy.vision.methods import detector
from occupancy.vision.model_file import Manifest, ModelFile, NetworkSpec
from training.formats.dataset import LabelledFrame
from training.learning import adaptation
from training.learning.methods.heads import best_threshold
from training.learning.methods.registry import DEFAULT, Method, Plan
from training.learning.methods.slots import Slots
from training.learning.methods.stepping import Report

_MIN_LABELS_PER_STATE = 3
# A detector's threshold is chosen on the frames that hold this many labels.
_THRESHOLD_LABELS = {"shortened": 250, "full": 3_000}


def train_model(
    method: Method,
    frames: Sequence[LabelledFrame],
    report: Report,
    seed: int,
    full: bool,
    base: ModelFile | None = None,
) -> ModelFile:
    """The default method fine-tunes `base`, and every other trains a new model."""
    if method.name == DEFAULT:
        # From the shipped model unless told, so that one bad run leaves no trace in the next.
        return adaptation.adapt(base or ModelFile.load(), frames, report, seed=seed)
    return train_by_plan(method, method.plan(full, seed), Slots.of(frames), report)


def train_by_plan(method: Method, plan: Plan, slots: Slots, report: Report) -> ModelFile:
    """Its metadata says how it was trained, and whether that fell short of the full schedule."""
    # timm, the detectors and scikit-learn take seconds to import, which the default need not wait.
    from training.learning.methods import classical, crop_training, detectors

    labelled = slots.labelled()
    if min((labelled.states == state).sum() for state in (0, 1)) < _MIN_LABELS_PER_STATE:
        raise BadInput(
            f"{method.title} learns from labels alone, and needs at least "
            f"{_MIN_LABELS_PER_STATE} free and {_MIN_LABELS_PER_STATE} occupied slots"
        )
    if method.kind == "crop-network":
        learner = crop_training.learn_crops(method, plan, slots, report)
        return _packed(method, plan, {"network": learner.graph()}, **learner.facts())
    if method.kind == "keypoints":
        chosen = labelled.at_most(plan.labels)
        graph = classical.learn_keypoints(method, plan, chosen)
        return _packed(method, plan, {"rule": graph}, labels=len(chosen))
    if method.kind == "vehicle-boxes":
        chosen = _whole_frames(labelled, plan.labels)
        graphs = classical.learn_boxes(method, chosen, report)
        return _packed(method, plan, graphs, labels=len(chosen))
    graph, start, frozen, steps = detectors.learn_detector(method, plan, slots, report)
    facts = {"labels": len(labelled), "steps": steps, "backbone": start, "frozen": frozen}
    model = _packed(method, plan, {"detector": graph}, **facts)
    wanted = _THRESHOLD_LABELS["shortened" if plan.steps else "full"]
    return _with_threshold(model, _whole_frames(labelled, min(wanted, plan.labels)))


def _whole_frames(slots: Slots, labels: int) -> Slots:
    """The slots of frames drawn at random, until there are that many."""
    frames, counts = np.unique(slots.frame_numbers, return_counts=True)
    order = np.random.default_rng(0).permutation(len(frames))
    enough = order[: counts[order].cumsum().searchsorted(labels) + 1]
    return slots[np.isin(slots.frame_numbers, frames[enough])]


def _packed(method: Method, plan: Plan, graphs: dict[str, bytes], **facts: Any) -> ModelFile:
    trained = {
        "method": method.name,
        "model_labelled": 0,
        "shortened": plan != replace(method.full, seed=plan.seed),
        "px": plan.px,
        "batch": plan.batch,
        "seed": plan.seed,
    }
    manifest = Manifest(
        method=method.kind,
        networks=[
            NetworkSpec(name=name, architecture=method.architecture, patch_px=plan.px)
            for name in graphs
        ],
        crop=method.crop,
        heuristic=method.heuristic,
        threshold=0.5 if method.heuristic else None,
        metadata={"adapted": trained | facts},
    )
    return ModelFile(manifest, graphs, {})


def _with_threshold(model: ModelFile, slots: Slots) -> ModelFile:
    classifier, frames = detector.Classifier(model), list(slots.by_frame())
    evidence = np.concatenate(
        [classifier.evidence(f.pixels(), f.outlines, f.chosen) for f in frames]
    )
    states = np.concatenate([slots.every_state[frame.numbers] for frame in frames])
    threshold = best_threshold(torch.from_numpy(evidence), torch.from_numpy(states))
    update = {"threshold": float(np.clip(threshold, 1e-3, 1 - 1e-3))}
    return replace(model, manifest=model.manifest.model_copy(update=update))
