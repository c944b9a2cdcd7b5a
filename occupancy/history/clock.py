"""History counts seconds, quarter hours and days since 1970 in UTC; this relates them to a zone."""

from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np

from occupancy.vision.arrays import Array

QUARTER_S, DAY_S = 900, 86_400
QUARTERS_A_DAY = 96
QUARTERS_A_WEEK = 7 * QUARTERS_A_DAY
_WEEKDAY_OF_DAY_0 = 3


def second_of(at: datetime) -> int:
    return int(at.timestamp())


def day_of(at: datetime) -> int:
    return second_of(at) // DAY_S


def start_of(day: int) -> datetime:
    return datetime.fromtimestamp(day * DAY_S, UTC)


def midnight_s(local_day: date, zone: ZoneInfo) -> int:
    """Where clocks skip midnight, this is the moment of the jump."""
    return second_of(datetime.combine(local_day, time(), zone))


def on_local_clock(quarters: range, zone: ZoneInfo) -> Array:
    """Each quarter's number as local clocks show it, so some repeat or are skipped."""

    def offset(quarter: int) -> int:
        ahead = datetime.fromtimestamp(quarter * QUARTER_S, zone).utcoffset()
        return int(ahead.total_seconds()) // QUARTER_S if ahead else 0

    offsets: list[int] = []
    for start in range(0, len(quarters), QUARTERS_A_DAY):
        day = quarters[start : start + QUARTERS_A_DAY]
        first = offset(day[0])
        offsets += [first] * len(day) if first == offset(day[-1]) else map(offset, day)
    return np.arange(quarters.start, quarters.start + len(quarters)) + np.array(offsets, int)


def in_week(local_quarters: Array) -> Array:
    """Quarters since Monday began."""
    return (local_quarters + _WEEKDAY_OF_DAY_0 * QUARTERS_A_DAY) % QUARTERS_A_WEEK
