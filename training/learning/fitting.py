"""Trains a slot network on labels. On the CPU, a resumed run equals an unbroken one."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from occupancy.vision.arrays import Array
from training.learning.descent import Descent, Schedule, half_precision
from training.learning.networks import SlotNetwork
from training.learning.samples import Sample
from training.learning.views import augmented_batches

# A sample that keeps being misread is drawn up to five times as often as a solved one.
_SOLVED_WEIGHT, _MAX_MISS = 0.1, 0.4
# Half precision's kernels take cuDNN longer to prepare than a short run lasts.
_SHORT_RUN_STEPS = 1_000


@dataclass(frozen=True)
class Step:
    done: int
    loss: float
    accuracy: float
    """On this step's augmented batch."""


def batch_loss(
    network: SlotNetwork, patches: Tensor, targets: Tensor, seed: int, halved: bool = True
) -> tuple[Tensor, Tensor]:
    """The loss, and by how much each target was missed."""
    torch.manual_seed(seed)
    with half_precision() if halved else nullcontext():
        features = network.features(patches)
    loss, logits = network.head.loss(features.float(), targets)
    return loss, (logits.detach().sigmoid() - targets).abs()


def fit(
    network: SlotNetwork,
    samples: Sequence[Sample],
    weights: Array,
    schedule: Schedule,
    on_step: Callable[[Step], None],
    checkpoint: Path | None = None,
) -> None:
    """Trains in place, drawing samples in proportion to `weights`; resumes from `checkpoint`."""
    misses = torch.full([len(samples)], _MAX_MISS / 2)
    targets = torch.tensor([sample.target for sample in samples])
    descent = Descent(network, schedule, checkpoint, misses)

    def odds() -> Array:
        return weights * (_SOLVED_WEIGHT + misses.numpy().clip(max=_MAX_MISS))

    halved = schedule.steps > _SHORT_RUN_STEPS
    size = network.architecture.patch_px
    for chosen, patches in augmented_batches(samples, odds, size, schedule, descent.remaining):
        seed = schedule.seed * 2**20 + descent.done
        loss, missed = batch_loss(
            network, patches, targets[chosen].to(patches.device), seed, halved
        )
        missed = missed.cpu()
        if schedule.favour_hard_samples:
            misses[chosen] += 0.3 * (missed - misses[chosen])
        reported = Step(descent.done + 1, loss.item(), (missed < 0.5).float().mean().item())
        descent.step(loss)
        on_step(reported)
    descent.finish()
