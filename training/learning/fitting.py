"""The training loop. Each step draws from its own seed, so a resumed run equals an unbroken one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from occupancy.vision.arrays import Array
from occupancy.vision.model_file import write_atomically
from training.learning.augmentation import augmented_patch
from training.learning.networks import SlotNetwork, best_device
from training.learning.samples import Sample

_CHECKPOINT_EVERY = 200
_WARM_UP_SHARE = 0.04
# A sample that keeps being misread is drawn up to five times as often as a solved one.
_SOLVED_WEIGHT, _MAX_MISS = 0.1, 0.4


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    seed: int = 0
    weight_decay: float = 0.05
    augmentation: float = 1.0
    favour_hard_samples: bool = True
    freeze_statistics: bool = False
    """Keeps batch normalisation as it is; a few samples from one lot would skew it."""

    def rate_at(self, step: int) -> float:
        warm_up = min(1, (step + 1) / (_WARM_UP_SHARE * self.steps))
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2


@dataclass(frozen=True)
class Step:
    done: int
    loss: float
    accuracy: float
    """On this step's augmented batch."""


def fit(
    network: SlotNetwork,
    samples: Sequence[Sample],
    weights: Array,
    schedule: Schedule,
    on_step: Callable[[Step], None],
    checkpoint: Path | None = None,
) -> None:
    """Trains in place, drawing samples in proportion to `weights`; resumes from `checkpoint`."""
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for module in network.modules():
        if schedule.freeze_statistics and isinstance(module, nn.BatchNorm2d):
            module.eval()
    state = _State(network, schedule, len(samples))
    if checkpoint and checkpoint.exists():
        state.restore(checkpoint)
    size = network.architecture.patch_px
    while state.done < schedule.steps:
        rng = np.random.default_rng([schedule.seed, state.done])
        torch.manual_seed(int(rng.integers(2**31)))
        odds = weights * (_SOLVED_WEIGHT + state.misses.clip(max=_MAX_MISS))
        chosen = rng.choice(len(samples), schedule.batch, p=odds / odds.sum())
        patches = np.stack(
            [augmented_patch(samples[i], size, rng, schedule.augmentation) for i in chosen]
        )
        targets = torch.tensor([samples[i].target for i in chosen], device=device)
        features = network.features(torch.from_numpy(patches).to(device))
        loss, logits = network.head.loss(features, targets)
        state.descend(loss, schedule.rate_at(state.done))
        missed = (logits.detach().sigmoid() - targets).abs().cpu().numpy()
        if schedule.favour_hard_samples:
            state.misses[chosen] += 0.3 * (missed - state.misses[chosen])
        if checkpoint and (state.done % _CHECKPOINT_EVERY == 0 or state.done == schedule.steps):
            state.save(checkpoint)
        on_step(Step(state.done, loss.item(), float((missed < 0.5).mean())))
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]


def steps_done(checkpoint: Path) -> int:
    return int(safetensors.torch.load_file(checkpoint)["done"]) if checkpoint.exists() else 0


class _State:
    """All that a run needs to go on from where it stopped."""

    def __init__(self, network: SlotNetwork, schedule: Schedule, sample_count: int) -> None:
        self.network = network
        decayed = [p for p in network.parameters() if p.ndim > 1]
        undecayed = [p for p in network.parameters() if p.ndim <= 1]
        groups: list[dict[str, Any]] = [
            {"params": decayed},
            {"params": undecayed, "weight_decay": 0.0},
        ]
        self.optimiser = torch.optim.AdamW(
            groups,
            weight_decay=schedule.weight_decay,
            foreach=True,
        )
        self.misses = np.full(sample_count, _MAX_MISS / 2)
        self.done = 0

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = learning_rate
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, foreach=True)
        self.optimiser.step()
        self.done += 1

    def save(self, path: Path) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        tensors |= {"misses": torch.from_numpy(self.misses), "done": torch.tensor(self.done)}
        packed = {name: value.cpu().contiguous() for name, value in tensors.items()}
        write_atomically(path, safetensors.torch.save(packed))

    def restore(self, path: Path) -> None:
        tensors = safetensors.torch.load(path.read_bytes())
        weights = {name: tensors[f"network/{name}"] for name in self.network.state_dict()}
        self.network.load_state_dict(weights)
        saved = self.optimiser.state_dict()
        for key, value in tensors.items():
            if key.startswith("optimiser/"):
                _, index, name = key.split("/")
                saved["state"].setdefault(int(index), {})[name] = value
        self.optimiser.load_state_dict(saved)
        self.misses, self.done = tensors["misses"].numpy().copy(), int(tensors["done"])
