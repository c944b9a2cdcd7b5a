"""Whether a lot is open, quickly enough to ask of thousands in one request."""

from bisect import bisect_right
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from occupancy.schedules import Schedule, is_active, next_change

HOURS = Cast("listing__opening_hours", TextField())
"""A lot's opening hours as JSON, which is what this module takes: text can key a cache."""

_DAYS = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")


class Opening(NamedTuple):
    is_open: bool
    until: datetime | None


def schedule_in(hours: str | None) -> Schedule:
    return orjson.loads(hours) if hours else None


def opening(hours: str | None, time_zone: str, now: datetime) -> Opening:
    is_open, changes = _day(hours, time_zone, now.astimezone(UTC).date())
    past = bisect_right(changes, now)
    return Opening(is_open != bool(past % 2), changes[past] if past < len(changes) else None)


@lru_cache(maxsize=20_000)
def _day(hours_json: str | None, time_zone: str, day: date) -> tuple[bool, list[datetime]]:
    """Whether it is open as that day of UTC begins, and its changes up to the first one after."""
    hours, zone = schedule_in(hours_json), ZoneInfo(time_zone)
    start = moment = datetime.combine(day, time(), UTC)
    changes = []
    while moment < start + timedelta(days=1) and (
        change := next_change(hours, moment.astimezone(zone))
    ):
        changes.append(moment := change)
    return is_active(hours, start.astimezone(zone)), changes


@lru_cache(maxsize=20_000)
def hours_text(hours_json: str | None) -> str:
    """In OpenStreetMap's notation, where a comma adds a period and a semicolon would override."""
    if (hours := schedule_in(hours_json)) is None:
        return "24/7"
    periods = (f"{','.join(_DAYS[d] for d in p['days'])} {p['start']}-{p['end']}" for p in hours)
    return ", ".join(periods) or "closed"
