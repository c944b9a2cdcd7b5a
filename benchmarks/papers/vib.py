"""The information bottleneck from one camera to others: its ablations, pairs and upper bound."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch

from benchmarks.papers.ledger import Cells
from benchmarks.papers.study import Study, day_of, tested
from training.learning.methods.registry import METHODS, Method
from training.learning.methods.slots import Slots

_VIB, _PLAIN = METHODS["vib"], METHODS["no-vib"]
_SCENARIOS = {
    "No VIB, batch norm": METHODS["no-vib-batch-norm"],
    **{f"No VIB, dropout {p}": replace(_PLAIN, dropout=p) for p in (0.5, 0.7, 0.9)},
    **{f"β = {beta}": replace(_VIB, beta=beta) for beta in (0.05, 0.07, 0.1, 0.2)},
}
_FULL_SIZES, _SHORT_SIZES = (2_000, 5_000, 10_000, 20_000, 34_688), (1_000, 250)
_SHORT_TEST = 600


class Domain(NamedTuple):
    name: str
    train: Slots
    test: Slots


def run(study: Study) -> None:
    measure, most = study.ledger.measure, len(study.everything) if study.full else _SHORT_TEST
    days = partial(study.slots, "pklot/UFPR05")
    source = Domain(
        "UFPR05",
        days(lambda frame: day_of(frame) >= "2013-04"),
        days(lambda frame: day_of(frame) < "2013-04").at_most(most),
    )
    every = 1 if study.full else 6
    target = Domain("ACPDS", study.acpds("train", every), study.acpds("valid").at_most(most))

    def trial(method: Method, one: Domain, other: Domain, **changes: int) -> Cells:
        slots = one.train.hiding(other.train) if method.trick == "adversarial" else one.train
        learner, ran = study.learned(method, slots, one.test, **changes)
        peaks = torch.cat([maps.amax(dim=(2, 3)) for maps in learner.maps_of(other.test)])
        return {
            "Source error": tested(learner, one.test),
            "Target error": tested(learner, other.test),
            "Empty maps %": 100 * (peaks == 0).float().mean().item(),
            "Mean maximum": peaks.mean().item(),
            "Run": ran,
        }

    for size in sorted({min(n, len(source.train)) for n in _sizes(study)}, reverse=True):
        for name, method in _SCENARIOS.items():
            ablation = partial(trial, method, source, target, labels=size)
            measure(f"UFPR05 to ACPDS, {size:,} labels", name, ablation)
    for name, method in list(_SCENARIOS.items())[1:2] + list(_SCENARIOS.items())[4:]:
        pairs = partial(trial, replace(method, trick="pairs"), source, target)
        measure("UFPR05 to ACPDS, before-and-after pairs", name, pairs)
    for seed in range(5 if study.full else 2):
        for one, other in ((source, target), (target, source)):
            for method in (_PLAIN, _VIB, METHODS["adversarial"]):
                repeat = partial(trial, method, one, other, seed=seed + 1)
                measure(
                    f"{one.name} to {other.name}, repeated",
                    f"{method.title}, run {seed + 1}",
                    repeat,
                )


def _sizes(study: Study) -> tuple[int, ...]:
    return _FULL_SIZES if study.full else _SHORT_SIZES
