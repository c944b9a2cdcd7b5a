"""The reports, as rows. What was never observed is None, not zero."""

from collections import defaultdict
from datetime import datetime
from itertools import zip_longest
from typing import Any

import numpy as np

from occupancy.history.clock import QUARTER_S, QUARTERS_A_DAY, in_week, on_local_clock
from occupancy.history.following import FREE, OCCUPIED
from occupancy.history.reading import Stretch
from occupancy.history.tallies import (
    DWELL_BINS_MIN,
    FIRST_DWELL_BIN,
    FREE_AT_START,
    OCCUPIED_AT_START,
    SLOT_COLUMNS,
)
from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput

Row = dict[str, Any]

QUARTERS_IN = {"quarter": 1, "hour": 4, "day": QUARTERS_A_DAY}
MAX_POINTS = 9000
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def figures(tallies: Array, **more: list[Any]) -> list[Row]:
    """For each tally, after the columns in `more`. Names are the Curb Data Specification's."""
    free, occupied, unknown, closed, sessions, dwell_s = tallies[:, :SLOT_COLUMNS].T
    known = free + occupied
    columns = more | {
        "occupancy_percent": _ratios(100 * occupied, known),
        "total_sessions": _where(known + sessions, sessions),
        "turnover": _ratios(3600 * sessions, known, digits=4),
        "average_dwell_time": _ratios(dwell_s / 60, sessions),
        "coverage_percent": _ratios(100 * known, known + unknown),
        "closed_percent": _ratios(100 * closed, known + unknown + closed),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def total(tallies: Array) -> Row:
    return figures(tallies.sum(0, keepdims=True))[0]


def check_step(days: int, step: str) -> None:
    if days * QUARTERS_A_DAY > MAX_POINTS * QUARTERS_IN[step]:
        most = MAX_POINTS * QUARTERS_IN[step] // QUARTERS_A_DAY
        raise BadInput(f"a report by {step} covers at most {most} days; choose a longer step")


def occupancy(stretch: Stretch, step: str) -> Row:
    tallies, zone = stretch.by_quarter(), stretch.lot.zone
    local = on_local_clock(stretch.quarters, zone)
    begins = np.diff(local // QUARTERS_IN[step], prepend=-1) != 0
    if step != "day":
        # When clocks go back, the same hour comes twice.
        begins |= np.diff(local, prepend=-1) != 1
    firsts = np.flatnonzero(begins)
    steps = np.add.reduceat(tallies, firsts)
    seen = steps[:, FREE] + steps[:, OCCUPIED]
    known = tallies[:, FREE_AT_START] + tallies[:, OCCUPIED_AT_START]
    highest = np.maximum.reduceat(100 * tallies[:, OCCUPIED_AT_START] / known.clip(1), firsts)
    peaks = np.maximum(highest, 100 * steps[:, OCCUPIED] / seen.clip(1)).round(1)
    starts_s = (stretch.quarters.start + firsts) * QUARTER_S
    starts = [datetime.fromtimestamp(second, zone) for second in starts_s.tolist()]
    rows = figures(steps, start=starts, peak_percent=_where(seen, peaks))
    return {"step": step, "total": total(tallies), "rows": rows}


def heat_map(stretch: Stretch) -> Row:
    tallies = stretch.by_quarter()[:, :SLOT_COLUMNS]
    cells = np.zeros((7 * 24, SLOT_COLUMNS), np.int64)
    np.add.at(cells, in_week(on_local_clock(stretch.quarters, stretch.lot.zone)) // 4, tallies)
    rows = [
        {"weekday": WEEKDAYS[cell // 24], "hour": cell % 24} | row
        for cell, row in enumerate(figures(cells))
    ]
    return {"total": total(tallies), "rows": rows}


def dwell(stretch: Stretch) -> Row:
    tallies = stretch.by_quarter()
    is_seen, counts = tallies[:, [FREE, OCCUPIED]].any(), tallies[:, FIRST_DWELL_BIN:].sum(0)
    rows = [
        {"from_minutes": low, "to_minutes": high, "total_sessions": count if is_seen else None}
        for low, high, count in zip_longest(DWELL_BINS_MIN, DWELL_BINS_MIN[1:], counts.tolist())
    ]
    return {"total": total(tallies), "rows": rows}


def slots(stretch: Stretch) -> Row:
    by_slot = stretch.by_slot()
    described = stretch.lot.slots.values_list("pk", "name", "kind", "level__name", "archived_at")
    existed = [slot for slot in described if slot[0] in by_slot]
    tallies = np.array([by_slot[key] for key, *_ in existed], np.int64).reshape(-1, SLOT_COLUMNS)
    rows, of_kind = [], defaultdict(list)
    for (key, name, kind, level, archived_at), row in zip(existed, figures(tallies), strict=True):
        slot = {"key": key, "id": name, "kind": kind, "level_name": level}
        rows.append(slot | {"is_archived": archived_at is not None} | row)
        of_kind[kind].append(by_slot[key])
    by_kind = {kind: total(np.array(group)) for kind, group in of_kind.items()}
    return {"total": total(tallies), "by_kind": by_kind, "rows": rows}


def _ratios(parts: Array, wholes: Array, digits: int = 1) -> list[Any]:
    return _where(wholes, (parts / wholes.clip(1)).round(digits))


def _where(amounts: Array, values: Array) -> list[Any]:
    """None where the amount is 0."""
    shown = values.astype(object)
    shown[amounts == 0] = None
    return list(shown)
