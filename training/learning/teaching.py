"""Uses a trained network to label samples for another, and calibrates its confidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from occupancy.vision.arrays import Array, Patches
from occupancy.vision.classifier import sigmoid
from occupancy.vision.frames import decode_frame
from training.formats.dataset import LabelledFrame
from training.learning.augmentation import augmented_patch
from training.learning.networks import SlotNetwork, best_device
from training.learning.samples import Sample, cut_sample, displaced, plain_patches

_BATCH = 48
_DISTILLATION_TEMPERATURE = 1.5
_CALIBRATION_VIEWS = 6
_SURE_MARGIN = 0.42


@torch.no_grad()
def logits_of(network: SlotNetwork, patches: Patches) -> Array:
    device = best_device()
    network.to(device).eval()
    logits = [
        network(batch.to(device)).cpu() for batch in torch.split(torch.from_numpy(patches), _BATCH)
    ]
    network.cpu()
    return torch.cat(logits).numpy()


def taught_samples(
    teacher: SlotNetwork, samples: Sequence[Sample], count: int, seed: int
) -> list[Sample]:
    """Displaced outlines over the samples' pictures, each with the teacher's soft reading."""
    rng = np.random.default_rng(seed)
    moved = [displaced(samples[index], rng) for index in rng.integers(len(samples), size=count)]
    return _read_by(teacher, moved, _DISTILLATION_TEMPERATURE)


def roaming_samples(
    teacher: SlotNetwork, frames: Sequence[LabelledFrame], per_frame: int, seed: int
) -> list[Sample]:
    """Outlines dropped anywhere in the frames, where the teacher is sure what they hold.

    Labelled slots are mostly clean tarmac. These show that kerbs, paint and plants are not cars.
    """
    rng = np.random.default_rng(seed)
    sure: list[Sample] = []
    for frame in frames:
        if known := frame.known:
            image, dropped = decode_frame(frame.read()), []
            for index in rng.integers(len(known), size=per_frame):
                outline = known[index][0]
                moved = outline - outline.mean(axis=0) + rng.uniform((0.05, 0.15), 0.95)
                dropped.append(cut_sample(image, moved, 0))
            sure += [s for s in _read_by(teacher, dropped) if abs(s.target - 0.5) > _SURE_MARGIN]
    return sure


def _read_by(
    teacher: SlotNetwork, samples: Sequence[Sample], temperature: float = 1
) -> list[Sample]:
    read: list[Sample] = []
    for start in range(0, len(samples), 1024):
        chunk = samples[start : start + 1024]
        logits = logits_of(teacher, plain_patches(chunk, teacher.architecture.patch_px))
        targets = sigmoid(logits / temperature).tolist()
        read += [replace(s, target=target) for s, target in zip(chunk, targets, strict=True)]
    return read


def calibrated_temperature(network: SlotNetwork, held_out: Sequence[Sample], seed: int) -> float:
    """The divisor of the logits that fits `held_out` best.

    Augmented views stand in for unseen lots, and give enough mistakes to fit to.
    """
    rng, size = np.random.default_rng(seed), network.architecture.patch_px
    views = [sample for sample in held_out for _ in range(_CALIBRATION_VIEWS)]
    logits = logits_of(network, np.stack([augmented_patch(s, size, rng, 0.5) for s in views]))
    margins = logits * np.array([2 * sample.target - 1 for sample in views])
    candidates = np.geomspace(0.4, 4, 101)
    losses = np.logaddexp(0, -margins / candidates[:, None]).mean(axis=1)
    return round(float(candidates[losses.argmin()]), 3)
