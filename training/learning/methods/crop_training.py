"""Trains the networks that read one crop a slot."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from occupancy.vision.arrays import Array, Image
from occupancy.vision.errors import BadInput
from occupancy.vision.methods.crops import stacked
from training.learning.export import to_onnx
from training.learning.methods.architectures import CropNetwork
from training.learning.methods.backbones import normalised
from training.learning.methods.heads import Lesson, RegionHead
from training.learning.methods.pairs import before_and_after
from training.learning.methods.registry import METHODS, TEACHER, Method, Plan
from training.learning.methods.slots import Slots
from training.learning.methods.stepping import Report, descend, draws
from training.learning.networks import best_device

_MAX_TURN_DEG = 15
_BATCH = 32


@dataclass
class Learner:
    """A network, and the way from slots to its feature maps."""

    method: Method
    network: CropNetwork
    frozen: int
    """How many of its layers stay as they are. What they make of a slot is worked out once."""
    steps: int = 0
    labels: int = 0

    def facts(self) -> dict[str, Any]:
        counts = {"labels": self.labels, "steps": self.steps}
        return counts | {"backbone": self.network.start, "frozen": bool(self.frozen)}

    def inputs(self, slots: Slots, levels: tuple[int, ...] = (0,)) -> list[Array]:
        """For each level in turn, each slot's crop, or what the frozen layers make of it."""
        assert self.method.crop
        inputs, px = [], self.network.px
        for level in levels:
            crops = slots.crops(self.method.crop, px, level)
            inputs += self._passed(slots, crops, level) if self.frozen else crops
        return inputs

    @torch.no_grad()
    def _passed(self, slots: Slots, crops: list[Image], level: int) -> list[Array]:
        layers, px = self.network.trunk[: self.frozen].to(best_device()), self.network.px
        known = slots.memo.setdefault(("frozen", self.frozen, self.method.crop, px, level), {})
        missing = [i for i, number in enumerate(slots.numbers) if number not in known]
        for start in range(0, len(missing), _BATCH):
            some = missing[start : start + _BATCH]
            maps = layers(normalised(_on_device(stacked([crops[i] for i in some], px))))
            known.update(zip(slots.numbers[some], maps.cpu().numpy(), strict=True))
        return [known[number] for number in slots.numbers]

    def batch(self, inputs: list[Array]) -> Tensor:
        return _on_device(np.stack(inputs) if self.frozen else stacked(inputs, self.network.px))

    def maps(self, batch: Tensor) -> Tensor:
        return self.network.trunk[self.frozen :](batch) if self.frozen else self.network.maps(batch)

    def maps_of(self, slots: Slots, levels: tuple[int, ...] = (0,)) -> Iterator[Tensor]:
        inputs = self.inputs(slots, levels)
        self.network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        for start in range(0, len(inputs), _BATCH):
            with torch.no_grad():
                maps = self.maps(self.batch(inputs[start : start + _BATCH]))
            yield maps

    @torch.no_grad()
    def probabilities(self, slots: Slots, levels: tuple[int, ...] = (0,)) -> Array:
        logits = [self.network.head(maps) for maps in self.maps_of(slots, levels)]
        return torch.cat(logits).sigmoid().cpu().numpy()

    def graph(self) -> bytes:
        """Feature maps, where the network has them, are a second output for the "why" view."""
        network = self.network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
        example = torch.zeros(2, network.px, network.px, 3, dtype=torch.uint8)
        has_maps = network.maps(example[:1]).ndim == 4
        names = ["patches", "logits", "maps"][: 2 + has_maps]
        axes = {name: {0: "count"} for name in names}
        return to_onnx(_WithMaps(network) if has_maps else network, example, axes)


class _WithMaps(nn.Module):
    def __init__(self, network: CropNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.network.maps(crops)
        return self.network.head(maps), maps


def learn_crops(
    method: Method,
    plan: Plan,
    slots: Slots,
    report: Report,
    validation: Slots | None = None,
    stage: str = "new",
) -> Learner:
    """`validation` picks the best epoch."""
    # The students of one study share their teacher.
    key = TEACHER, plan, slots.numbers.tobytes()
    if method == METHODS[TEACHER] and not validation and key in slots.memo:
        return slots.memo[key]
    teacher = None
    if method.trick == "distilled":
        teaching = replace(plan, rate=METHODS[TEACHER].full.rate)
        teacher = learn_crops(METHODS[TEACHER], teaching, slots, report, stage="teacher")
    learner = _learn(method, plan, slots, teacher, report, validation, stage)
    if method == METHODS[TEACHER] and not validation:
        slots.memo[key] = learner
    return learner


def _learn(
    method: Method,
    plan: Plan,
    slots: Slots,
    teacher: Learner | None,
    report: Report,
    validation: Slots | None,
    stage: str,
) -> Learner:
    chosen, foreign = _chosen(method, plan, slots)
    torch.manual_seed(plan.seed)
    network = CropNetwork(method, plan.px, plan.pretrained)
    frozen = network.freezable if plan.frozen and network.start == "pretrained" else 0
    learner = Learner(method, network, frozen, labels=len(chosen))
    inputs, strangers = learner.inputs(chosen, method.levels), learner.inputs(foreign)
    targets = _on_device(np.tile(chosen.states, len(method.levels)))
    rng = np.random.default_rng([plan.seed, 1])
    foreign_draws = draws(len(strangers), plan.batch, rng)
    teaching = teacher.network.to(best_device()) if teacher else None

    def batch_of(source: list[Array], indices: Array) -> Tensor:
        augment = plan.augmented and not frozen
        return learner.batch([_turned(source[i], rng) if augment else source[i] for i in indices])

    def loss_of(indices: Array, progress: float) -> tuple[Tensor, float]:
        batch = batch_of(inputs, indices)
        with torch.no_grad():
            taught = teaching(batch) if teaching else None
        others = learner.maps(batch_of(strangers, next(foreign_draws))) if strangers else None
        lesson = Lesson(targets[indices], progress, taught, others)
        loss, logits = network.head.loss(learner.maps(batch), lesson)
        return loss, ((logits > 0) == lesson.targets).float().mean().item()

    def accuracy() -> float:
        assert validation
        return float(np.mean((learner.probabilities(validation) >= 0.5) == validation.states))

    together = 2 if method.trick == "pairs" else 1
    validate = accuracy if validation else None
    learner.steps = descend(network, plan, len(inputs), loss_of, report, stage, together, validate)
    if method.trick == "handcrafted":
        maps = torch.cat(list(learner.maps_of(chosen, method.levels)))
        network.head = RegionHead(maps.cpu(), targets.cpu())
    return learner


def _chosen(method: Method, plan: Plan, slots: Slots) -> tuple[Slots, Slots]:
    """The slots to learn from, and the unlabelled ones to adapt to."""
    labelled, foreign = slots.labelled().at_most(plan.labels), slots[:0]
    if method.trick == "pairs" and not (labelled := before_and_after(slots)[: plan.labels & ~1]):
        raise BadInput(
            "this method needs a slot labelled before and after it changed, within an hour"
        )
    if method.trick == "adversarial" and not (foreign := slots.unlabelled().at_most(plan.labels)):
        raise BadInput("this method also needs unlabelled slots, from the cameras to adapt to")
    return labelled, foreign


def _turned(crop: Image, rng: np.random.Generator) -> Image:
    """The survey's augmentation: a turn of up to 15 degrees, and a mirror."""
    middle = (len(crop) - 1) / 2
    turn = cv2.getRotationMatrix2D((middle, middle), rng.uniform(-1, 1) * _MAX_TURN_DEG, 1)
    turned = cv2.warpAffine(crop, turn, crop.shape[:2])
    return cv2.flip(turned, 1) if rng.random() < 0.5 else turned


def _on_device(array: Array) -> Tensor:
    return torch.from_numpy(array).to(best_device())
