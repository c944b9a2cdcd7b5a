"""Scores readings against labels, and says whether one model beats another. No torch."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from occupancy.vision.arrays import Array

MIN_EVIDENCE = 50
MIN_EVIDENCE_PER_STATE = 5
_CHANCE = 0.1
_Z_95 = 1.96


@dataclass(frozen=True)
class Confusion:
    true_free: int
    false_free: int
    true_occupied: int
    false_occupied: int
    unknown: int = 0

    @classmethod
    def of(cls, occupied: Array, probabilities: Array) -> Confusion:
        """NaN probabilities are readings of `unknown`, which count as errors."""
        truth, says_free, says_taken = (
            occupied.astype(bool),
            probabilities < 0.5,
            probabilities >= 0.5,
        )
        cells = says_free & ~truth, says_free & truth, says_taken & truth, says_taken & ~truth
        return cls(*(int(cell.sum()) for cell in (*cells, np.isnan(probabilities))))

    @property
    def errors(self) -> int:
        return self.false_free + self.false_occupied + self.unknown

    @property
    def total(self) -> int:
        return self.errors + self.true_free + self.true_occupied

    def summary(self) -> dict[str, Any]:
        right, taken = self.total - self.errors, self.true_occupied
        return vars(self) | {
            "total": self.total,
            "errors": self.errors,
            "accuracy": _share(right, self.total),
            "accuracy_interval": wilson_interval(right, self.total),
            "f1": _share(2 * taken, 2 * taken + self.errors),
            "false_free_rate": _share(self.false_free, self.false_free + taken),
        }


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 5) if whole else None


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """95%. Unlike the normal approximation, it stays honest when there are no errors."""
    centre = (successes + _Z_95**2 / 2) / (trials + _Z_95**2)
    spread = _Z_95 * math.sqrt(successes * (trials - successes) / max(trials, 1) + _Z_95**2 / 4)
    half = spread / (trials + _Z_95**2)
    return round(max(centre - half, 0), 5), round(min(centre + half, 1), 5)


def verdict(occupied: Array, candidate: Array, active: Array) -> str:
    """`better`, `worse`, `no_clear_difference` or `too_little_evidence`, by an exact sign test."""
    truth = occupied.astype(bool)
    if len(truth) < MIN_EVIDENCE or min(truth.sum(), (~truth).sum()) < MIN_EVIDENCE_PER_STATE:
        return "too_little_evidence"
    new_right, old_right = (candidate >= 0.5) == truth, (active >= 0.5) == truth
    fixed, broken = int((new_right & ~old_right).sum()), int((old_right & ~new_right).sum())
    as_lopsided = sum(math.comb(fixed + broken, k) for k in range(min(fixed, broken) + 1))
    if as_lopsided / 2 ** (fixed + broken) > _CHANCE:
        return "no_clear_difference"
    return "better" if fixed > broken else "worse"
