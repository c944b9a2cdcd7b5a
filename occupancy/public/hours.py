"""Whether a lot is open, quickly enough to ask of thousands in one request."""

from bisect import bisect_right
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import orjson

from occupancy.schedules import Schedule, is_active, next_change

_DAYS = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")


class Opening(NamedTuple):
    is_open: bool
    until: datetime | None


def opening(hours: Schedule, time_zone: str, now: datetime) -> Opening:
    if hours is None:
        return Opening(True, None)
    is_open, changes = _day(orjson.dumps(hours).decode(), time_zone, now.astimezone(UTC).date())
    past = bisect_right(changes, now)
    return Opening(is_open != bool(past % 2), changes[past] if past < len(changes) else None)


@lru_cache(maxsize=20_000)
def _day(hours_json: str, time_zone: str, day: date) -> tuple[bool, list[datetime]]:
    """Whether it is open as that day of UTC begins, and its changes up to the first one after."""
    hours, zone = orjson.loads(hours_json), ZoneInfo(time_zone)
    start = moment = datetime.combine(day, time(), UTC)
    changes = []
    while moment < start + timedelta(days=1) and (
        change := next_change(hours, moment.astimezone(zone))
    ):
        changes.append(moment := change)
    return is_active(hours, start.astimezone(zone)), changes


def hours_text(hours: Schedule) -> str:
    """In OpenStreetMap's notation, where a comma adds a period and a semicolon would override."""
    if hours is None:
        return "24/7"
    periods = (f"{','.join(_DAYS[d] for d in p['days'])} {p['start']}-{p['end']}" for p in hours)
    return ", ".join(periods) or "closed"
