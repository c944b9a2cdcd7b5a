"""Gradient descent that can stop and resume."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import safetensors.torch
import torch
from torch import Tensor, nn

from occupancy.vision.model_file import write_atomically
from training.learning.networks import best_device

_CHECKPOINTS = 20
_WARM_UP_SHARE = 0.04
_OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.AdamW, fused=True),
    "sgd": partial(torch.optim.SGD, momentum=0.9, fused=True),
    "rmsprop": torch.optim.RMSprop,
}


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
    optimiser: Literal["adam", "sgd", "rmsprop"] = "adam"
    decay: Literal["cosine", "thirds", "none"] = "cosine"
    """`thirds` divides the rate by ten after each third of the steps."""

    def rate_at(self, step: int) -> float:
        warm_up = min(1, (step + 1) / (_WARM_UP_SHARE * self.steps))
        left = {
            "cosine": (1 + math.cos(math.pi * step / self.steps)) / 2,
            "thirds": 0.1 ** (3 * step // self.steps),
            "none": 1.0,
        }
        return self.learning_rate * warm_up * left[self.decay]


def half_precision() -> torch.autocast:
    """On CUDA only: most processors are slower in it."""
    return torch.autocast("cuda", torch.bfloat16, enabled=best_device().type == "cuda")


class Descent:
    """Moves a network to the best device, and holds all that its run needs to go on."""

    def __init__(
        self,
        network: nn.Module,
        schedule: Schedule,
        checkpoint: Path | None,
        notes: Tensor | None = None,
    ) -> None:
        """`notes` are the caller's, saved and restored in place with the rest."""
        self._network, self._schedule, self._checkpoint = network, schedule, checkpoint
        self._notes = torch.empty(0) if notes is None else notes
        network.to(best_device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        for module in network.modules():
            if schedule.freeze_statistics and isinstance(module, nn.BatchNorm2d):
                module.eval()
        self._parameters = list(network.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self._parameters if p.ndim > 1]},
            {"params": [p for p in self._parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser = _OPTIMISERS[schedule.optimiser](
            groups, weight_decay=schedule.weight_decay
        )
        self.done = 0
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)

    @property
    def remaining(self) -> range:
        return range(self.done, self._schedule.steps)

    def step(self, loss: Tensor) -> None:
        for group in self._optimiser.param_groups:
            group["lr"] = self._schedule.rate_at(self.done)
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._parameters, 2.0, foreach=True)
        self._optimiser.step()
        self.done += 1
        every = math.ceil(self._schedule.steps / _CHECKPOINTS)
        if self._checkpoint and (self.done % every == 0 or not self.remaining):
            self._save(self._checkpoint)

    def finish(self) -> None:
        self._network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]

    def _save(self, path: Path) -> None:
        tensors = {f"network/{name}": value for name, value in self._network.state_dict().items()}
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        tensors |= {"notes": self._notes, "done": torch.tensor(self.done)}
        packed = {name: value.cpu().contiguous() for name, value in tensors.items()}
        write_atomically(path, safetensors.torch.save(packed))

    def _restore(self, path: Path) -> None:
        tensors = safetensors.torch.load(path.read_bytes())
        weights = {name: tensors[f"network/{name}"] for name in self._network.state_dict()}
        self._network.load_state_dict(weights)
        saved = self._optimiser.state_dict()
        ordered = [p for group in self._optimiser.param_groups for p in group["params"]]
        for key, value in tensors.items():
            if key.startswith("optimiser/"):
                _, index, name = key.split("/")
                # The fused update needs each moment laid out in memory as its parameter is.
                laid_out = (
                    torch.empty_like(ordered[int(index)]).copy_(value) if value.ndim else value
                )
                saved["state"].setdefault(int(index), {})[name] = laid_out
        self._optimiser.load_state_dict(saved)
        self._notes.copy_(tensors["notes"])
        self.done = int(tensors["done"])
