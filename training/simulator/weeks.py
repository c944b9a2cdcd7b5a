"""Weeks of arrivals and departures, for history and forecasts. Nothing is rendered."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from occupancy.vision.arrays import Array

_HOUR_S = 3600
_WEEKDAY_OF_DAY_0 = 3
_SHORTEST_STAY_S, _CHANGEOVER_S = 120, 45


@dataclass(frozen=True)
class Custom:
    """Who parks in a lot, and when."""

    rushes: tuple[tuple[float, float, float], ...]
    """Each with its hour, its spread in hours, and its arrivals for each slot."""
    weekdays: tuple[float, ...]
    """How busy each is, from Monday."""
    median_stay_h: float
    stay_spread: float = 0.7


CUSTOMS = {
    "shops": Custom(
        ((11, 2, 2.0), (16.5, 2.2, 2.4), (13, 7, 0.4)), (0.8, 0.8, 0.85, 0.9, 1.1, 1.3, 0.5), 1.2
    ),
    "offices": Custom(
        ((8.3, 0.9, 0.8), (13, 1.5, 0.25), (13, 6, 0.05)),
        (1, 1.05, 1.05, 1, 0.7, 0.1, 0.06),
        7,
        0.35,
    ),
    "homes": Custom(((18.5, 2, 0.75), (12, 4, 0.25)), (1, 1, 1, 1, 0.9, 0.8, 1.05), 12, 0.4),
    "nightlife": Custom(
        ((20, 1.3, 1.1), (13, 1.2, 0.6), (15, 6, 0.2)),
        (0.4, 0.5, 0.6, 0.8, 1.3, 1.4, 0.7),
        2.2,
        0.5,
    ),
}


def stays(
    custom: Custom, slots: int, start_s: int, end_s: int, seed: int
) -> Iterator[tuple[int, int, int]]:
    """Slot, arrival and departure, in order of arrival. Times are seconds since 1970 in UTC.

    Drivers prefer low-numbered slots, and drive on when all are taken.
    """
    rng = np.random.default_rng(seed)
    arrivals = _arrivals(custom, slots, start_s, end_s, rng)
    lengths = _HOUR_S * custom.median_stay_h * rng.lognormal(0, custom.stay_spread, len(arrivals))
    departures = arrivals + lengths.astype(int) + _SHORTEST_STAY_S
    whims = rng.normal(0, 0.25 * slots, len(arrivals))
    free = [(float(slot), slot) for slot in range(slots)]
    taken: list[tuple[int, int]] = []
    for arrival, departure, whim in zip(
        arrivals.tolist(), departures.tolist(), whims.tolist(), strict=True
    ):
        while taken and taken[0][0] + _CHANGEOVER_S <= arrival:
            _, slot = heapq.heappop(taken)
            heapq.heappush(free, (slot + whim, slot))
        if free:
            _, slot = heapq.heappop(free)
            heapq.heappush(taken, (departure, slot))
            yield slot, arrival, departure


def _arrivals(
    custom: Custom, slots: int, start_s: int, end_s: int, rng: np.random.Generator
) -> Array:
    """No two weeks are alike: demand drifts, rushes shift, and some days are holidays or events."""
    days, mood = [], 0.0
    for day in range(start_s // (24 * _HOUR_S), end_s // (24 * _HOUR_S) + 1):
        mood = 0.7 * mood + rng.normal(0, 0.12)
        weekday = 6 if rng.random() < 0.03 else (day + _WEEKDAY_OF_DAY_0) % 7
        busy = custom.weekdays[weekday] * float(np.exp(mood))
        rushes = [
            (hour + rng.normal(0, 0.3), spread, busy * n) for hour, spread, n in custom.rushes
        ]
        if rng.random() < 0.08:
            rushes.append((rng.uniform(10, 20), 0.7, rng.uniform(0.2, 0.5)))
        for hour, spread, per_slot in rushes:
            days.append(24 * day + rng.normal(hour, spread, rng.poisson(per_slot * slots)))
    arrivals = np.sort(np.concatenate(days) * _HOUR_S).astype(int)
    return arrivals[(arrivals > start_s) & (arrivals < end_s)]
