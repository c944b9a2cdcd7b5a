"""What the studies share: their data, and the trial that every method gets."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.papers.ledger import Cells, Ledger, score
from occupancy.vision.frames import inspect_frame
from occupancy.vision.methods.crops import calibration_of
from occupancy.vision.model_file import ModelFile
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import SlotReader
from training.formats.dataset import LabelledFrame
from training.formats.recognition import load_dataset
from training.learning.evaluation import evaluate
from training.learning.methods.crop_training import Learner, learn_crops
from training.learning.methods.registry import DEFAULT, METHODS, Method, Plan
from training.learning.methods.slots import Slots
from training.learning.methods.trainer import train_by_plan
from training.learning.networks import best_device
from training.learning.scores import Confusion

UNSEEN = "Error on unseen sites"
SHIPPED = "Shipped model"
_SETS = "acpds", "pklot", "cnr-ext", "cnr-ext-patches.zip", "aerial"
# A shortened study tests the slowest networks on every fourth frame.
_SLOW, _SLOW_STEP = ("vgg", "/resnet50"), 4


def quietly(progress: object) -> None:
    """A row says when it ends, which is progress enough."""


def day_of(frame: LabelledFrame) -> str:
    return str(frame.taken_at)[:10]


class Study:
    def __init__(self, paper: str, data: Path, full: bool, ledger: Ledger) -> None:
        self.paper, self.data, self.full, self.ledger = paper, data, full, ledger

    @cached_property
    def everything(self) -> Slots:
        """Each frame's name starts with its data set's."""
        return Slots.of(
            replace(frame, name=f"{name}/{frame.name}")
            for name in _SETS
            for frame in load_dataset(self.data / name).frames
        ).labelled()

    def slots(
        self, prefix: str, where: Callable[[LabelledFrame], bool] = bool, every: int = 1
    ) -> Slots:
        whole = self.everything
        frames = [n for n, f in enumerate(whole.frames) if f.name.startswith(prefix) and where(f)]
        return whole[np.isin(whole.frame_numbers, frames[::every])]

    def acpds(self, split: str, every: int = 1) -> Slots:
        return self.slots("acpds/", lambda frame: frame.split == split, every)

    def trained(self, method: Method, slots: Slots) -> ModelFile:
        return train_by_plan(method, method.plan(self.full), slots, quietly)

    def learned(
        self, method: Method, slots: Slots, validation: Slots | None = None, **changes: Any
    ) -> tuple[Learner, str]:
        """A crop network left in torch, and how it ran. A shortened run ends before validating."""
        plan = replace(method.plan(self.full), **changes)
        learner = learn_crops(method, plan, slots, quietly, validation if self.full else None)
        return learner, describe(method, plan, learner.facts())

    def compare_methods(self, methods: Sequence[Method] = ()) -> None:
        """Trains on three data sets, and reads two other sites' frames from the model file."""
        own = [m for m in METHODS.values() if m.paper == self.paper and m.name != DEFAULT]
        for method in methods or own:
            self.ledger.measure(UNSEEN, method.title, lambda m=method: self._trial(m))  # type: ignore[misc]

    def compare_shipped(self) -> None:
        for name, every in ((SHIPPED, 1), (f"{SHIPPED}, on a quarter", _SLOW_STEP)):
            self.ledger.measure(UNSEEN, name, lambda e=every: self._read(ModelFile.load(), e))  # type: ignore[misc]

    def _trial(self, method: Method) -> Cells:
        acpds, others = self.acpds("train"), self.slots("cnr-ext/") + self.slots("pklot/", every=4)
        # The test sites stay unseen even without labels, so ACPDS train stands in as the target.
        model = self.trained(
            method, others.hiding(acpds) if method.trick == "adversarial" else acpds + others
        )
        is_slow = not self.full and any(name in method.architecture for name in _SLOW)
        run = describe(method, method.plan(self.full), model.manifest.metadata["adapted"])
        return self._read(model, _SLOW_STEP if is_slow else 1) | {
            "Run": run + ("; a quarter of the test frames" if is_slow else ""),
            "_method": method.name,
            "_shortened": model.manifest.metadata["adapted"]["shortened"],
        }

    def _read(self, model: ModelFile, every: int) -> Cells:
        tested = self.acpds("valid", every) + self.slots("aerial/", every=every)
        frames, data = [shown.frame for shown in tested.by_frame()], model.to_bytes()
        if model.manifest.crop == "three-spaces" or "units" in model.graphs:
            _calibrate(frames)
        reader, started = SlotReader(ModelFile.from_bytes(data)), time.process_time()
        confusion = evaluate(reader, frames)
        ms = 1000 * (time.process_time() - started) / confusion.total
        return {"Error": score(confusion), "ms a slot": ms, "MB": len(data) / 2**20}


def _calibrate(frames: Sequence[LabelledFrame]) -> None:
    """A server does this once for a layout, so it is left out of the time a slot."""
    for frame in frames:
        outlines = Outlines([outline for outline, _ in frame.known])
        encoded = inspect_frame(frame.read())
        calibration_of(outlines, (encoded.width, encoded.height))


def tested(learner: Learner, slots: Slots, levels: tuple[int, ...] = (0,)) -> dict[str, Any]:
    truth = np.tile(slots.states, len(levels))
    return score(Confusion.of(truth, learner.probabilities(slots, levels)))


def describe(method: Method, plan: Plan, facts: dict[str, Any]) -> str:
    """Every way in which a run fell short of the full schedule, and what it did."""
    starts = {"pretrained": "pretrained", "scratch": "from scratch"}
    starts["unavailable"] = "from scratch, as its weights could not be had"
    steps = f"{facts.get('steps', 0):,} steps of {plan.batch}"
    parts = [
        "steps" in facts and (f"shortened to {steps}" if plan.steps else steps),
        f"{facts['labels']:,} labels",
        plan.px != method.full.px and f"{plan.px} px for {method.full.px}",
        starts.get(facts.get("backbone", "")),
        facts.get("frozen") and "frozen",
        best_device().type == "cuda" and "on a GPU",
    ]
    return "; ".join(part for part in parts if isinstance(part, str))
