"""Uses a trained network to label samples for another, and calibrates its confidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from occupancy.vision.arrays import Array, Patches
from occupancy.vision.classifier import sigmoid
from training.learning.augmentation import augmented_patch
from training.learning.networks import SlotNetwork, best_device
from training.learning.samples import Sample, displaced, plain_patches

_BATCH = 48
_DISTILLATION_TEMPERATURE = 1.5
_CALIBRATION_VIEWS = 6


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
    taught: list[Sample] = []
    for start in range(0, count, 1024):
        chunk = moved[start : start + 1024]
        logits = logits_of(teacher, plain_patches(chunk, teacher.architecture.patch_px))
        targets = sigmoid(logits / _DISTILLATION_TEMPERATURE).tolist()
        taught += [replace(s, target=target) for s, target in zip(chunk, targets, strict=True)]
    return taught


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
