"""Fine-tunes a model to one lot, with many labels, few or none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.errors import BadInput, about
from occupancy.vision.frames import decode_frame
from occupancy.vision.model_file import ModelFile
from training.formats.dataset import LabelledFrame
from training.learning.descent import Schedule
from training.learning.export import export_model
from training.learning.fitting import Step, fit
from training.learning.networks import load_network
from training.learning.samples import Sample, cut_sample, samples_of
from training.learning.self_labelling import SelfLabeller
from training.simulator.truth import random_frame

MAX_LABELS = 5_000
MAX_SELF_LABELS = 2_500
MAX_UNLABELLED_FRAMES = 400
_RENDERED_SCENES = 12
# Shares of each batch. Rendered slots keep both states in view when a lot has shown only one.
_LABELS_SHARE, _SELF_LABELS_SHARE, _RENDERED_SHARE = 0.5, 0.4, 0.1
# Targets short of 0 and 1 limit the pull of a wrong label.
_DOUBT = 0.01
# Low rates and full augmentation keep the networks from forgetting cars that the lot has not shown.
FIRST_NETWORK = Schedule(
    steps=280,
    batch=64,
    learning_rate=5e-4,
    weight_decay=0,
    favour_hard_samples=False,
    freeze_statistics=True,
)
LATER_NETWORKS = replace(FIRST_NETWORK, steps=115, batch=32, learning_rate=1.5e-4)


@dataclass(frozen=True)
class Progress:
    stage: str
    """`reading`, or the name of the network being tuned."""
    done: int
    total: int
    loss: float | None = None
    accuracy: float | None = None


def adapt(
    model: ModelFile,
    frames: Sequence[LabelledFrame],
    report: Callable[[Progress], None],
    seed: int = 0,
) -> ModelFile:
    """Outlines without a state, in frames that are timed or in order, are labelled by the model."""
    labelled, self_labelled = _gather(model, frames, report, np.random.default_rng(seed))
    if not labelled and not self_labelled:
        raise BadInput("there is nothing to learn from: no labels, and no usable frame with slots")
    rendered = samples_of(random_frame(seed * 1000 + number) for number in range(_RENDERED_SCENES))
    groups = (
        (labelled, _LABELS_SHARE),
        (self_labelled, _SELF_LABELS_SHARE),
        (rendered, _RENDERED_SHARE),
    )
    samples = [replace(s, target=abs(s.target - _DOUBT)) for group, _ in groups for s in group]
    weights = np.concatenate([share * _balanced(group) for group, share in groups])
    networks = {}
    for position, spec in enumerate(model.manifest.networks):
        schedule = replace(LATER_NETWORKS if position else FIRST_NETWORK, seed=seed + position)

        def on_step(step: Step, name: str = spec.name, total: int = schedule.steps) -> None:
            report(Progress(name, step.done, total, step.loss, step.accuracy))

        networks[spec.name] = load_network(model, spec)
        fit(networks[spec.name], samples, weights, schedule, on_step)
    adapted = {"labels": len(labelled), "model_labelled": len(self_labelled), "seed": seed}
    metadata = model.manifest.metadata | {"adapted": adapted}
    return export_model(model.manifest.model_copy(update={"metadata": metadata}), networks)


def _gather(
    model: ModelFile,
    frames: Sequence[LabelledFrame],
    report: Callable[[Progress], None],
    rng: np.random.Generator,
) -> tuple[list[Sample], list[Sample]]:
    """Labelled and model-labelled samples, in bounded memory, decoding each frame once."""
    ordered = sorted(frames, key=lambda frame: frame.taken_at or datetime.min)
    kept_share = MAX_LABELS / max(sum(len(frame.known) for frame in frames), 1)
    watched = {
        id(f) for f in [f for f in ordered if len(f.known) < len(f.labels)][-MAX_UNLABELLED_FRAMES:]
    }
    labelled: list[Sample] = []
    labeller = SelfLabeller(MAX_SELF_LABELS, rng)
    for done, frame in enumerate(ordered, 1):
        known = [label for label in frame.known if rng.random() < kept_share]
        if known or id(frame) in watched:
            with about(frame.name):
                image = decode_frame(frame.read())
            labelled += [cut_sample(image, outline, float(occupied)) for outline, occupied in known]
            if id(frame) in watched:
                labeller.add(frame, image)
        report(Progress("reading", done, len(ordered)))
    return labelled, labeller.samples(CpuClassifier(model))


def _balanced(samples: Sequence[Sample]) -> Array:
    """Weights that give each state half, or less to one so rare that it would be memorised."""
    occupied = np.array([sample.target > 0.5 for sample in samples], dtype=int)
    return 0.5 / np.maximum(np.bincount(occupied, minlength=2), 60)[occupied]
