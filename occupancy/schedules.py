"""Weekly schedules on a lot's own clock: opening hours, time limits and no-parking hours.

Functions take a moment in the lot's zone, and give moments in UTC, which are safe to subtract.
A period starts and ends the first time that the clock shows its time or a later one. So a time
that daylight saving skips falls on the jump, and a repeated hour switches nothing twice.
"""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import Any, TypedDict
from zoneinfo import available_timezones

from rest_framework import serializers

MAX_PERIODS = 28
FOREVER_AGO = datetime.min.replace(tzinfo=UTC)
_DAY, _MINUTE = timedelta(days=1), timedelta(minutes=1)
# Two weeks, because daylight saving can swallow a weekly period whole.
_REACH_DAYS = 15
_zone_names = cache(available_timezones)


class Period(TypedDict):
    days: list[int]
    """The weekdays that it starts on. Monday is 0."""
    start: str
    end: str
    """An end that is not after the start falls on the next day."""


Schedule = list[Period] | None
"""None means always, and an empty list never."""


def is_active(schedule: Schedule, local: datetime) -> bool:
    if schedule is None:
        return True
    now = local.astimezone(UTC)
    return any(start <= now < end for start, end in _stretches(schedule, local, -1, 0))


def active_since(schedule: Schedule, local: datetime) -> datetime | None:
    """When the present stretch began: `FOREVER_AGO` if it has no break, None if not active."""
    if schedule is None:
        return FOREVER_AGO
    now = local.astimezone(UTC)
    for start, end in _stretches(schedule, local, -_REACH_DAYS, 0):
        if start <= now < end:
            return start if now - start < (_REACH_DAYS - 2) * _DAY else FOREVER_AGO
    return None


def next_change(schedule: Schedule, local: datetime) -> datetime | None:
    """The first later moment at which `is_active` differs, or None if it never does."""
    now = local.astimezone(UTC)
    for start, end in _stretches(schedule or [], local, -1, _REACH_DAYS):
        if now < start:
            return start
        if now < end:
            return end if end - now < (_REACH_DAYS - 2) * _DAY else None
    return None


def _stretches(
    periods: list[Period], local: datetime, first_day: int, last_day: int
) -> list[tuple[datetime, datetime]]:
    """The periods that start on those days, counted from today: in order, and joined."""
    spans = []
    for day in (local.date() + offset * _DAY for offset in range(first_day, last_day + 1)):
        for period in periods:
            if day.weekday() in period["days"]:
                end_day = day if period["end"] > period["start"] else day + _DAY
                start = _moment(day, period["start"], local.tzinfo)
                spans.append((start, _moment(end_day, period["end"], local.tzinfo)))
    joined: list[tuple[datetime, datetime]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined


def _moment(day: date, clock: str, zone: tzinfo | None) -> datetime:
    shown = datetime.combine(day, time.fromisoformat(clock), zone)
    while (moment := shown.astimezone(UTC)).astimezone(zone) != shown:  # The clock skips it.
        shown += _MINUTE
    return moment


def _clock_field(help_text: str) -> serializers.RegexField:
    return serializers.RegexField(
        r"^([01][0-9]|2[0-3]):[0-5][0-9]$",
        help_text=help_text,
        error_messages={"invalid": "Write a time as HH:MM, from 00:00 to 23:59."},
    )


class PeriodSerializer(serializers.Serializer[Any]):
    days = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=6),
        min_length=1,
        max_length=7,
        help_text="The weekdays that it starts on. Monday is 0.",
    )
    start = _clock_field("HH:MM on the lot's clock.")
    end = _clock_field("On the next day, if it is not after the start.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A PATCH makes every nested field optional.
        if missing := [name for name in Period.__annotations__ if name not in attrs]:
            raise serializers.ValidationError(dict.fromkeys(missing, "This field is required."))
        return attrs | {"days": sorted(set(attrs["days"]))}


class ScheduleField(serializers.ListField):
    """A `Schedule`, to store in a JSON column."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("allow_null", True)
        options.setdefault("help_text", "Weekly periods. Null means always.")
        options["error_messages"] = {"max_length": "A schedule has at most {max_length} periods."}
        super().__init__(child=PeriodSerializer(), max_length=MAX_PERIODS, **options)


def check_time_zone(name: str) -> str:
    if name not in _zone_names():
        raise serializers.ValidationError("Give an IANA name, such as Europe/Paris.")
    return name
