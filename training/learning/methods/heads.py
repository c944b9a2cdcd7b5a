"""What turns a backbone's output into the logit of "occupied", and the loss that trains it."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from training.learning.vib import VibHead

_DISTILLATION = 0.1
_CONTRAST, _MARGIN = 0.5, 2.0


class Lesson(NamedTuple):
    targets: Tensor
    progress: float
    taught: Tensor | None = None
    """A teacher's logits."""
    foreign: Tensor | None = None
    """Feature maps of unlabelled slots from the cameras to adapt to."""


def dense(
    widths: Sequence[int], dropout: float = 0.0, activation: Callable[[], nn.Module] = nn.ReLU
) -> nn.Sequential:
    """Hidden layers of these widths, after the first, which is the input's."""
    layers: list[nn.Module] = [nn.Flatten()]
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), activation(), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


class Head(nn.Module):
    """Its one logit is the difference of the two that the papers put through a softmax."""

    def __init__(self, hidden: nn.Module, width: int) -> None:
        super().__init__()
        self.hidden, self.classifier = hidden, nn.Linear(width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        logits: Tensor = self.classifier(self.hidden(maps))
        return logits[:, 0]

    def loss(self, maps: Tensor, lesson: Lesson) -> tuple[Tensor, Tensor]:
        """Also the logits."""
        logits = self(maps)
        loss = cross_entropy(logits, lesson.targets)
        if lesson.taught is not None:
            loss = loss + _DISTILLATION * functional.mse_loss(logits, lesson.taught)
        return loss, logits


class BottleneckHead(Head):
    def __init__(self, features: int, beta: float) -> None:
        nn.Module.__init__(self)
        self.bottleneck, self.beta = VibHead(features, hidden=2048, latent=1024), beta

    def forward(self, maps: Tensor) -> Tensor:
        return self.bottleneck(maps.flatten(1))

    def loss(self, maps: Tensor, lesson: Lesson) -> tuple[Tensor, Tensor]:
        return self.bottleneck.loss(maps.flatten(1), lesson.targets, self.beta)


class ContrastiveHead(Head):
    def loss(self, maps: Tensor, lesson: Lesson) -> tuple[Tensor, Tensor]:
        """Each sample is the Siamese twin of its neighbour in the batch."""
        features, targets = self.hidden(maps), lesson.targets
        logits = self.classifier(features)[:, 0]
        apart = functional.pairwise_distance(features, features.roll(1, 0))
        contrast = torch.where(targets == targets.roll(1), apart, (_MARGIN - apart).relu()) ** 2
        return _CONTRAST * contrast.mean() + 2 * cross_entropy(logits, targets), logits


class AdversarialHead(Head):
    """A critic learns to tell the two domains apart, and its reversed gradient blurs them."""

    def __init__(self, hidden: nn.Module, width: int) -> None:
        super().__init__(hidden, width)
        self.critic = Head(dense([width, 256]), 256)

    def loss(self, maps: Tensor, lesson: Lesson) -> tuple[Tensor, Tensor]:
        assert lesson.foreign is not None
        features = self.hidden(torch.cat([maps, lesson.foreign]))
        logits = self.classifier(features[: len(maps)])[:, 0]
        strength = math.tanh(5 * lesson.progress)
        turned_back = (1 + strength) * features.detach() - strength * features
        is_foreign = (torch.arange(len(features), device=maps.device) >= len(maps)).float()
        confusion = cross_entropy(self.critic(turned_back), is_foreign)
        return cross_entropy(logits, lesson.targets) + confusion, logits


class TwoTokenHead(Head):
    """DeiT's: the class token learns the labels, and the distillation token a teacher's answers."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.Identity(), width)
        self.pupil = nn.Linear(width, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        return (self.classifier(tokens[:, 0]) + self.pupil(tokens[:, 1]))[:, 0] / 2

    def loss(self, maps: Tensor, lesson: Lesson) -> tuple[Tensor, Tensor]:
        assert lesson.taught is not None
        own = cross_entropy(self.classifier(maps[:, 0])[:, 0], lesson.targets)
        taught = cross_entropy(self.pupil(maps[:, 1])[:, 0], (lesson.taught > 0).float())
        return (own + taught) / 2, self(maps)


class RegionHead(Head):
    """The handcrafted rule: how bright one region of one channel's grey rendering is."""

    region: Tensor

    def __init__(self, maps: Tensor, targets: Tensor) -> None:
        """Takes the channel whose cells differ most between the states, and those cells."""
        super().__init__(nn.Identity(), 1)
        grey = self.rendered(maps)
        gaps = grey[targets == 1].mean(dim=0) - grey[targets == 0].mean(dim=0)
        self.channel = int(gaps.relu().square().sum(dim=(1, 2)).argmax())
        gap = gaps[self.channel]
        region = (gap >= min(gap.max() / 2, gap.max())).float()
        self.register_buffer("region", region / region.sum())
        brightness = self.brightness(maps)
        threshold = best_threshold(brightness, targets)
        slope = 2 / max(float(brightness.std()), 1e-3)
        nn.init.constant_(self.classifier.weight, slope)
        nn.init.constant_(self.classifier.bias, -slope * threshold)

    @staticmethod
    def rendered(maps: Tensor) -> Tensor:
        low, high = maps.amin(dim=(2, 3), keepdim=True), maps.amax(dim=(2, 3), keepdim=True)
        return (maps - low) / (high - low + 1e-6)

    def brightness(self, maps: Tensor) -> Tensor:
        return (self.rendered(maps)[:, self.channel] * self.region).sum(dim=(1, 2))

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(self.brightness(maps)[:, None])


def best_threshold(values: Tensor, targets: Tensor) -> float:
    """The cut between two of the values that makes fewest errors, with occupied above it."""
    levels, level_of = torch.unique(values.double(), return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    gained = torch.zeros_like(levels).index_add(0, level_of, 1 - 2 * targets.double()).cumsum(0)
    best = int(gained[:-1].argmax())
    return float(levels[best : best + 2].mean())
