"""The survey's networks and detectors, grouped cross-validation, and matrix of data sets."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from benchmarks.papers.ledger import Cells, score
from benchmarks.papers.study import Study, day_of, tested
from training.formats.dataset import CONDITIONS, LabelledFrame
from training.learning.methods.registry import (
    METHODS,
    STUDENT_MODULES,
    TEACHER,
    Method,
    with_options,
)
from training.learning.methods.slots import Slots
from training.learning.scores import Confusion

_FOLDS, _SHORT_TEST = 5, 400
_SETS = {"ACPDS": "acpds", "PKLot": "pklot", "CNR-EXT": "cnr-ext"}


def run(study: Study) -> None:
    teacher = METHODS[TEACHER]
    _matrix(study, teacher)
    _cross_validate(study, teacher)
    study.compare_methods(
        [
            with_options(teacher, "rmsprop", "half", "ema"),
            with_options(teacher, "rmsprop", "grouped", "accumulated"),
            *(_untaught(METHODS[f"{TEACHER}-{count}"]) for count in STUDENT_MODULES),
        ]
    )
    for name in ("mobilenet", "contrastive"):
        _cross_validate(study, METHODS[name])


def _untaught(student: Method) -> Method:
    title = student.title.replace("student of", "undistilled,")
    return replace(student, name=f"{student.name}-undistilled", title=title, trick=None)


def _lighter(study: Study) -> dict[str, Any]:
    """A shortened study's many repeats get smaller batches, from fewer labels."""
    return {} if study.full else {"batch": 12, "labels": 960}


def _sampled(study: Study, slots: Slots) -> Slots:
    return slots if study.full else slots.at_most(_SHORT_TEST)


def _matrix(study: Study, method: Method) -> None:
    """Each data set is tested on lots, days or cameras that its own row did not train on."""
    held_out = {
        "ACPDS": lambda frame: frame.split == "valid",
        "PKLot": lambda frame: day_of(frame) < "2013-04",
        "CNR-EXT": lambda frame: frame.camera > "camera5",
    }
    tests = {name: study.slots(_SETS[name], is_held) for name, is_held in held_out.items()}

    def trial(name: str) -> Cells:
        whole = study.slots(_SETS[name])
        rest = whole[~np.isin(whole.numbers, tests[name].numbers)]
        learner, ran = study.learned(method, rest, **_lighter(study))
        others = tests | {"aerial": study.slots("aerial")}
        return {n: tested(learner, _sampled(study, s)) for n, s in others.items()} | {"Run": ran}

    for name in held_out:
        study.ledger.measure(
            f"{method.title} across data sets", f"Trained on {name}", partial(trial, name)
        )


def _group(frame: LabelledFrame) -> str:
    """A data set's day. ACPDS has no times, so ten shots in a row count as one visit."""
    source = frame.name[:5]
    return f"{source} {day_of(frame)}" if frame.taken_at else frame.name.rpartition(".")[0][:-1]


def _cross_validate(study: Study, method: Method) -> None:
    """Five draws of whole groups, at 6:1:3 in each data set."""
    table = f"{method.title}, cross-validated"

    def parts(prefix: str, fold: int) -> list[Slots]:
        slots = study.slots(prefix)
        groups = np.array([_group(frame) for frame in slots.frames])[slots.frame_numbers]
        rest, test = next(
            GroupShuffleSplit(1, test_size=0.3, random_state=fold).split(groups, groups=groups)
        )
        splitter = GroupShuffleSplit(1, test_size=1 / 7, random_state=fold)
        train, validation = next(splitter.split(rest, groups=groups[rest]))
        return [slots[rest[train]], slots[rest[validation]], _sampled(study, slots[test])]

    def trial(fold: int) -> Cells:
        trains, validations, tests = zip(*(parts(p, fold) for p in _SETS.values()), strict=True)
        train, validation, test = (sum(s[1:], s[0]) for s in (trains, validations, tests))
        learner, ran = study.learned(method, train, validation, seed=fold, **_lighter(study))
        truth, read = test.states, learner.probabilities(test)

        def among(members: list[bool]) -> Confusion:
            chosen = np.array(members)[test.frame_numbers]
            return Confusion.of(truth[chosen], read[chosen])

        by_set = {
            name: score(among([frame.name.startswith(prefix) for frame in test.frames]))
            for name, prefix in _SETS.items()
        }
        by_condition = {
            c: vars(among([c in f.conditions for f in test.frames])) for c in CONDITIONS
        }
        return by_set | {"Run": ran, "_conditions": by_condition}

    def conditions() -> Cells:
        cells = {}
        for condition in CONDITIONS:
            folds = [
                Confusion(**row["_conditions"][condition])
                for row in study.ledger.table(table).values()
            ]
            # F1 says nothing of a fold in which the condition has no occupied slot.
            if scores := [f.summary()["f1"] for f in folds if f.true_occupied + f.false_free]:
                cells[condition] = f"{np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})"
        return cells

    for fold in range(_FOLDS):
        study.ledger.measure(table, f"Fold {fold + 1}", partial(trial, fold))
    study.ledger.measure("F1 by condition: mean and range of the folds", method.title, conditions)
