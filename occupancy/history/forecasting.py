"""Forecasts the share of slots that are free, from the usual week and from how today differs."""

from typing import NamedTuple

import numpy as np

from occupancy.history.clock import QUARTERS_A_DAY, QUARTERS_A_WEEK
from occupancy.vision.arrays import Array

RANGE_SHARE = 0.8
# In weeks' worth: how much the same time on other weekdays counts towards the usual.
_OTHER_DAYS_WEIGHT = 0.15
_FEWEST_CASES = 48
# A range comes from the errors on this share of past cases: those most like the one asked for.
_ALIKE_SHARE = 0.1


class Share(NamedTuple):
    expected: float
    low: float
    high: float


class Forecaster:
    def __init__(self, shares: Array, times: Array) -> None:
        """`shares` are a quarter hour apart, NaN in gaps; `times` are quarters of the week."""
        self._shares, self._times = shares, times
        seen = np.isfinite(shares)
        values = np.where(seen, shares, 0)

        def mean(
            sums: Array, counts: Array, at: Array, own: Array | int, is_in: Array | int
        ) -> Array:
            of_day = at % QUARTERS_A_DAY
            all_sums, all_counts = (x.reshape(7, -1).sum(0)[of_day] for x in (sums, counts))
            with np.errstate(invalid="ignore", divide="ignore"):
                any_day = np.where(
                    all_counts > is_in, (all_sums - own) / (all_counts - is_in), np.nan
                )
            weight = counts[at] - is_in + _OTHER_DAYS_WEIGHT
            return (sums[at] - own + _OTHER_DAYS_WEIGHT * any_day) / weight

        sums = np.bincount(times, values, QUARTERS_A_WEEK)
        counts = np.bincount(times, seen, QUARTERS_A_WEEK)
        self._usual = mean(sums, counts, np.arange(QUARTERS_A_WEEK), 0, 0)
        # Leaving each moment out of its own "usual" makes past errors as large as future ones.
        self._usual_then = mean(sums, counts, times, values, seen)

    def predict(self, time_now: int, share_now: float | None, time: int, steps: int) -> Share:
        """For the week's quarter `time`, which is `steps` quarters from now."""
        usual = self._usual[time]
        if np.isnan(usual):
            return Share(float(np.nanmean(self._shares)), 0, 1)
        errors, usual_then, times = self._shares - self._usual_then, self._usual_then, self._times
        expected = usual
        if share_now is not None and np.isfinite(self._usual[time_now]):
            # With both weights at 1 this is "same as now", and with both at 0 the usual week.
            clues = np.column_stack([errors[:-steps], usual_then[:-steps] - usual_then[steps:]])
            known = np.isfinite(clues).all(1) & np.isfinite(errors[steps:])
            if known.sum() >= _FEWEST_CASES:
                weights = np.linalg.lstsq(clues[known], errors[steps:][known])[0]
                usual_now = self._usual[time_now]
                expected += weights @ (share_now - usual_now, usual_now - usual)
                errors = errors[steps:] - clues @ weights
                usual_then, times = usual_then[steps:], times[steps:]
        apart = (times - time) % QUARTERS_A_DAY / QUARTERS_A_DAY
        unlike = np.minimum(apart, 1 - apart) + np.abs(usual_then - usual)
        known = np.isfinite(errors)
        if not known.any():
            return Share(float(expected), 0, 1)
        alike = unlike[known].argsort()[: max(_FEWEST_CASES, int(_ALIKE_SHARE * known.sum()))]
        below, above = np.quantile(
            errors[known][alike], [(1 - RANGE_SHARE) / 2, (1 + RANGE_SHARE) / 2]
        )
        return Share(
            *np.clip(expected + np.array([0, min(below, 0), max(above, 0)]), 0, 1).tolist()
        )
