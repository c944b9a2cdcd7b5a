"""Distils a large network into the served ones, and calibrates their confidence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from occupancy.vision.arrays import Array, Patches
from occupancy.vision.frames import decode_frame
from training.formats.dataset import LabelledFrame
from training.learning.augmentation import augmented_patch
from training.learning.descent import Descent, Schedule, half_precision
from training.learning.fitting import batch_loss
from training.learning.networks import SlotNetwork, best_device
from training.learning.samples import Sample, cut_sample, displaced
from training.learning.views import augmented_batches

_BATCH = 48
_DISTILLATION_TEMPERATURE = 1.5
# A label counts this much beside the teacher, which knows when augmentation hid the answer.
_LABEL_SHARE = 0.4
_CALIBRATION_VIEWS = 6
_HARD_SHARE = 0.4


@torch.no_grad()
def logits_of(network: SlotNetwork, patches: Patches) -> Array:
    device = best_device()
    network.to(device).eval()
    logits = [
        network(batch.to(device)).cpu() for batch in torch.split(torch.from_numpy(patches), _BATCH)
    ]
    network.cpu()
    return torch.cat(logits).numpy()


def displaced_samples(samples: Sequence[Sample], count: int, seed: int) -> list[Sample]:
    """Moved outlines over the samples' pictures, for a teacher to label."""
    rng = np.random.default_rng(seed)
    chosen = rng.integers(len(samples), size=count).tolist()
    return [replace(displaced(samples[index], rng), target=math.nan) for index in chosen]


def roaming_samples(frames: Sequence[LabelledFrame], per_frame: int, seed: int) -> list[Sample]:
    """Outlines dropped anywhere in the frames, for a teacher to label.

    Labelled slots are mostly clean tarmac. These show that kerbs, paint and plants are not cars.
    """
    rng, dropped = np.random.default_rng(seed), []
    for frame in frames:
        if known := frame.known:
            image = decode_frame(frame.read())
            for index in rng.integers(len(known), size=per_frame):
                outline = known[index][0]
                moved = outline - outline.mean(axis=0) + rng.uniform((0.05, 0.15), 0.95)
                dropped.append(cut_sample(image, moved, math.nan))
    return dropped


class Lessons:
    """Augmented views, each with the teacher's reading of that very view as its target."""

    def __init__(self, teacher: SlotNetwork, samples: Sequence[Sample], weights: Array) -> None:
        self._teacher, self._samples, self._weights = teacher, samples, weights
        self._labels = torch.tensor([sample.target for sample in samples], device=best_device())

    def batches(self, schedule: Schedule, steps: range) -> Iterator[tuple[Tensor, Tensor]]:
        teacher = self._teacher.to(best_device(), memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        size = teacher.architecture.patch_px
        for chosen, patches in augmented_batches(
            self._samples, lambda: self._weights, size, schedule, steps
        ):
            with torch.no_grad(), half_precision():
                read = (teacher(patches).float() / _DISTILLATION_TEMPERATURE).sigmoid()
            labels = self._labels[chosen.to(patches.device, non_blocking=True)]
            yield patches, torch.where(labels.isnan(), read, read.lerp(labels, _LABEL_SHARE))


def distil(student: SlotNetwork, lessons: Lessons, schedule: Schedule, checkpoint: Path) -> None:
    """On fresh views, for a student whose patches are the teacher's size."""
    descent = Descent(student, schedule, checkpoint)
    batches = lessons.batches(schedule, descent.remaining)
    for patches, targets in tqdm(batches, checkpoint.stem, len(descent.remaining), mininterval=10):
        descent.step(batch_loss(student, patches, targets, descent.done)[0])
    descent.finish()


def drill(
    student: SlotNetwork, lessons: Lessons, views: int, schedule: Schedule, checkpoint: Path
) -> None:
    """On a bank of views, for a student that learns much faster than they can be made."""
    descent, device = Descent(student, schedule, checkpoint), best_device()
    making = replace(schedule, batch=min(views, 500))
    steps, size = (
        range(views // making.batch if descent.remaining else 0),
        student.architecture.patch_px,
    )
    bank = torch.empty((len(steps), making.batch, size, size, 4), dtype=torch.uint8, device=device)
    answers = torch.empty(bank.shape[:2], device=device)
    made = tqdm(lessons.batches(making, steps), "views", len(steps), mininterval=10)
    for step, (patches, targets) in enumerate(made):
        bank[step], answers[step] = _shrunk(patches, size, sharp=step % 4 == 0), targets
    bank, answers = bank.flatten(0, 1), answers.flatten()
    misses, hard = torch.full_like(answers, 0.2), round(_HARD_SHARE * schedule.batch)
    for step in tqdm(descent.remaining, checkpoint.stem, mininterval=10):
        drawn = torch.randint(len(bank), [4 * schedule.batch], device=device)
        candidates = drawn[schedule.batch :]
        worst = (misses[candidates] * torch.rand(len(candidates), device=device)).topk(hard).indices
        chosen = torch.cat([drawn[hard : schedule.batch], candidates[worst]])
        patches = bank[chosen].flip(2) if step % 2 else bank[chosen]
        loss, misses[chosen] = batch_loss(student, patches, answers[chosen], step)
        descent.step(loss)
    descent.finish()


def _shrunk(patches: Tensor, size: int, sharp: bool) -> Tensor:
    """Serving averages large slots' pixels, and merely samples those of middling ones."""
    planes = patches.permute(0, 3, 1, 2).float()
    small = functional.interpolate(planes, size, mode="area")
    if sharp:
        small = small.lerp(functional.interpolate(planes, size), 0.6)
    small[:, 3] = 255 * (small[:, 3] > 100)
    return small.round().byte().permute(0, 2, 3, 1)


def calibrated_temperature(network: SlotNetwork, held_out: Sequence[Sample], seed: int) -> float:
    """The divisor of the logits that fits `held_out` best.

    Augmented views stand in for unseen lots, and give enough mistakes to fit to.
    """
    rng, size = np.random.default_rng(seed), network.architecture.patch_px
    views = [sample for sample in held_out for _ in range(_CALIBRATION_VIEWS)]
    logits = logits_of(network, np.stack([augmented_patch(s, size, rng) for s in views]))
    margins = logits * np.array([2 * sample.target - 1 for sample in views])
    candidates = np.geomspace(0.4, 4, 101)
    losses = np.logaddexp(0, -margins / candidates[:, None]).mean(axis=1)
    return round(float(candidates[losses.argmin()]), 3)
