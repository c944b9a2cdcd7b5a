"""A row of results, and how its time and memory are read from Linux."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low

import psutil

ROUNDS = 3
_MAX_REASON = 300
_GONE = (OSError, psutil.Error)


@dataclass
class Row:
    group: str
    name: str
    grows: bool = False
    """Whether its job grows with the size."""
    ms: float = 0
    first_ms: float = 0
    cpu_ms: float = 0
    peak_mb: float = 0
    error: str = ""
    """Why it has no figures."""


def attempted(row: Row, measure: Callable[..., object], *arguments: object) -> Row:
    """Calls `measure(row, *arguments)`. A failure is a result too, and ends no run."""
    try:
        measure(row, *arguments)
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:_MAX_REASON]
        print(f"{row.name} failed. {reason}", file=sys.stderr)
        return Row(row.group, row.name, row.grows, error=reason)
    return row


def gathered(group: str, produce: Callable[[], Iterable[Row]]) -> list[Row]:
    """Its rows. If it breaks off, a last one says why."""
    rows: list[Row] = []
    rest = attempted(Row(group, f"The rest of {group}"), lambda _: rows.extend(produce()))
    return [*rows, rest] if rest.error else rows


def merged(rows: Iterable[Row]) -> Iterator[Row]:
    """One row for all the runs of each thing: their median, the lower of two, or a failure."""
    runs: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        runs.setdefault((row.group, row.name), []).append(row)
    for same in runs.values():
        yield next((row for row in same if row.error), None) or replace(
            same[0],
            ms=median_low(row.ms for row in same),
            first_ms=same[0].ms,
            cpu_ms=median_low(row.cpu_ms for row in same),
            peak_mb=max(row.peak_mb for row in same),
        )


class Meter:
    """Watches some processes and their children. The peak is that of the largest."""

    def __init__(self, pids: Callable[[], Iterable[int]], with_children: bool = True) -> None:
        self._pids, self._with_children = pids, with_children

    @contextmanager
    def measuring(self, row: Row) -> Iterator[Row]:
        family = self._family()
        for pid in family:
            with suppress(*_GONE):
                Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets its peak.
        cpu_s, started = _cpu_s(family), time.perf_counter()
        yield row
        row.ms = 1000 * (time.perf_counter() - started)
        row.cpu_ms = 1000 * (_cpu_s(self._family()) - cpu_s)
        row.peak_mb = row.peak_mb or _peak_mb(self._family())

    def note_children(self, row: Row) -> None:
        """Call it while a job runs, since its process takes its peak with it."""
        row.peak_mb = max(row.peak_mb, _peak_mb(set(self._family()) - set(self._pids())))

    def wait_until_idle(self, for_s: float = 0.015) -> None:
        """So that the background work of one thing is not put down to the next."""
        family, before = self._family(), 0.0
        while (now := _cpu_s(family)) - before > for_s / 5:
            before = now
            time.sleep(for_s)

    def _family(self) -> list[int]:
        family = list(self._pids())
        for pid in family if self._with_children else ():
            with suppress(*_GONE):
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    family += map(int, children.read_text().split())
        return family


def _peak_mb(pids: Iterable[int]) -> float:
    peaks_kb = [0]
    for pid in pids:
        with suppress(*_GONE):
            status = Path(f"/proc/{pid}/status").read_text()
            peaks_kb += map(int, re.findall(r"VmHWM:\s+(\d+)", status))
    return max(peaks_kb) / 1024


def _cpu_s(pids: Iterable[int]) -> float:
    total = 0.0
    for pid in pids:
        with suppress(*_GONE):
            ended = psutil.Process(pid).cpu_times()
            # The process's own clock, as clock_getcpuclockid names it. psutil counts in 10 ms.
            total += time.clock_gettime(~pid << 3 | 2) + ended.children_user + ended.children_system
    return total
