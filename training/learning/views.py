"""Batches of augmented patches. With a GPU to feed, spare cores make them side by side."""

import os
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from occupancy.vision.arrays import Array
from training.learning.augmentation import augmented_patch
from training.learning.descent import Schedule
from training.learning.networks import best_device
from training.learning.samples import Sample

_MAX_WORKERS = 14


class _Views(Dataset[tuple[Tensor, Tensor]]):
    def __init__(self, samples: Sequence[Sample], size: int, schedule: Schedule) -> None:
        self._samples, self._size, self._schedule = samples, size, schedule

    def __getitem__(self, draw: tuple[int, Array]) -> tuple[Tensor, Tensor]:
        step, chosen = draw
        rng, strength = (
            np.random.default_rng([self._schedule.seed, step, 1]),
            self._schedule.augmentation,
        )
        patches = [augmented_patch(self._samples[i], self._size, rng, strength) for i in chosen]
        return torch.from_numpy(chosen), torch.from_numpy(np.stack(patches))


def augmented_batches(
    samples: Sequence[Sample],
    odds: Callable[[], Array],
    size: int,
    schedule: Schedule,
    steps: range,
) -> Iterator[tuple[Tensor, Tensor]]:
    """Each step's chosen indices and its patches on the device. Each step has its own seed."""

    def draws() -> Iterator[tuple[int, Array]]:
        for step in steps:
            cumulative = np.cumsum(odds())
            spots = np.random.default_rng([schedule.seed, step]).random(schedule.batch)
            yield step, cumulative.searchsorted(spots * cumulative[-1])

    device = best_device()
    workers = min(len(os.sched_getaffinity(0)) - 1, _MAX_WORKERS) if device.type == "cuda" else 0
    # OpenCV's threads do not survive a fork, so they are stopped before it.
    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)
    loader = iter(
        DataLoader(
            _Views(samples, size, schedule),
            batch_size=None,
            sampler=draws(),
            num_workers=workers if steps else 0,
            pin_memory=workers > 0,
            multiprocessing_context="fork" if workers and steps else None,
        )
    )
    cv2.setNumThreads(threads)
    for chosen, patches in loader:
        yield chosen, patches.to(device, non_blocking=True)
