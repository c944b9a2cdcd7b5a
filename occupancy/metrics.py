"""What this process has measured since it started. Recording takes microseconds and no I/O.

Names come from the code, never from users or cameras, so that there are few of them.
"""

import logging
import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import accumulate
from time import perf_counter

# Each bucket's upper bound. One more bucket holds whatever is longer.
BOUNDS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, 600)


@dataclass
class Durations:
    buckets: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS_S) + 1))
    total_s: float = 0

    @property
    def count(self) -> int:
        return sum(self.buckets)

    def add(self, seconds: float) -> None:
        self.buckets[bisect_left(BOUNDS_S, seconds)] += 1
        self.total_s += seconds

    def merge(self, other: Durations, sign: int) -> None:
        self.buckets = [a + sign * b for a, b in zip(self.buckets, other.buckets, strict=True)]
        self.total_s += sign * other.total_s

    def bound_s(self, share: float) -> float | None:
        """The least bound that this share of them are within, or None past the last bound."""
        reached = bisect_left(list(accumulate(self.buckets)), share * self.count)
        return BOUNDS_S[reached] if reached < len(BOUNDS_S) else None


@dataclass
class Totals:
    stages: defaultdict[str, Durations] = field(default_factory=lambda: defaultdict(Durations))
    lags: defaultdict[str, Durations] = field(default_factory=lambda: defaultdict(Durations))
    events: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)

    def merge(self, other: Totals, sign: int = 1) -> None:
        """Adds `other`, or takes it away with a `sign` of -1."""
        for own, others in ((self.stages, other.stages), (self.lags, other.lags)):
            for name, durations in others.items():
                own[name].merge(durations, sign)
        for counts, more in ((self.events, other.events), (self.errors, other.errors)):
            counts.update({name: sign * n for name, n in more.items()})


_totals = Totals()
_lock = threading.Lock()


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Records how long a stage of the work takes, whether or not it succeeds."""
    start = perf_counter()
    try:
        yield
    finally:
        seconds = perf_counter() - start
        with _lock:
            _totals.stages[stage].add(seconds)


def observe(name: str, seconds: float) -> None:
    """Records a wait. Hosts' clocks differ a little, so a negative one counts as none."""
    with _lock:
        _totals.lags[name].add(max(seconds, 0))


def count(event: str, n: int = 1) -> None:
    with _lock:
        _totals.events[event] += n


class ErrorCounter(logging.Handler):
    """Counts what is logged, by the logger's name."""

    def emit(self, record: logging.LogRecord) -> None:
        with _lock:
            _totals.errors[record.name] += 1


def totals() -> Totals:
    with _lock:
        return deepcopy(_totals)
