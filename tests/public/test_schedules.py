from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rest_framework import serializers

from occupancy.schedules import FOREVER_AGO, ScheduleField, active_since, is_active, next_change

BERLIN = ZoneInfo("Europe/Berlin")
WEEK = list(range(7))


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def berlin(text_in_utc):
    return utc(text_in_utc).astimezone(BERLIN)


def daily(start, end, days=WEEK):
    return [{"days": days, "start": start, "end": end}]


def test_a_period_runs_past_midnight_from_the_day_that_it_starts_on():
    friday_night = daily("22:00", "06:00", [4])
    assert not is_active(friday_night, berlin("2027-01-01 02:00"))
    assert is_active(friday_night, berlin("2027-01-02 02:00"))
    assert active_since(friday_night, berlin("2027-01-02 02:00")) == utc("2027-01-01 21:00")
    assert next_change(friday_night, berlin("2027-01-02 02:00")) == utc("2027-01-02 05:00")
    assert next_change(friday_night, berlin("2027-01-02 05:00")) == utc("2027-01-08 21:00")


@pytest.mark.parametrize(
    ("schedule", "since"), [(None, FOREVER_AGO), (daily("07:00", "07:00"), FOREVER_AGO), ([], None)]
)
def test_always_and_never_do_not_change(schedule, since):
    now = berlin("2027-03-28 01:30")
    assert is_active(schedule, now) == (since is not None)
    assert (active_since(schedule, now), next_change(schedule, now)) == (since, None)


def test_a_skipped_time_falls_on_the_jump_and_a_repeated_hour_switches_once():
    schedule = daily("20:00", "02:30")
    assert next_change(schedule, berlin("2027-03-27 23:00")) == utc("2027-03-28 01:00")
    assert next_change(schedule, berlin("2027-10-30 23:00")) == utc("2027-10-31 00:30")
    assert not is_active(schedule, berlin("2027-10-31 01:15"))


clocks = st.builds(
    "{:02}:{:02}".format, st.sampled_from([0, 1, 2, 3, 12]), st.sampled_from([0, 30])
)
days = st.lists(st.integers(0, 6), min_size=1)
periods = st.fixed_dictionaries({"days": days, "start": clocks, "end": clocks})


@settings(max_examples=150)
@given(st.lists(periods, max_size=4), st.sampled_from(["03-28", "10-31"]), st.integers(-99, 99))
def test_the_three_answers_agree_around_daylight_saving(schedule, day, quarters):
    now = utc(f"2027-{day} 00:00") + timedelta(minutes=15 * quarters)

    def active(moment):
        return is_active(schedule, moment.astimezone(BERLIN))

    second = timedelta(seconds=1)
    if change := next_change(schedule, now.astimezone(BERLIN)):
        assert change > now
        assert active(now) == active(change - second) != active(change)
    since = active_since(schedule, now.astimezone(BERLIN))
    assert (since is not None) == active(now)
    if since and since != FOREVER_AGO:
        assert active(since)
        assert not active(since - second)


class Hours(serializers.Serializer):
    hours = ScheduleField()


@pytest.mark.parametrize(
    "bad",
    [
        "always",
        [None],
        [{"days": [0]}],
        daily("8:00", "09:00"),
        daily("08:00", "09:00", [7]),
        daily("08:00", "09:00", []),
        daily("08:00", "09:00") * 29,
    ],
)
def test_the_field_refuses_what_is_no_schedule(bad):
    assert not Hours(data={"hours": bad}, partial=True).is_valid()


def test_the_field_tidies_days_and_takes_null():
    for sent, kept in (
        (daily("08:00", "09:00", [3, 1, 3]), daily("08:00", "09:00", [1, 3])),
        (None, None),
    ):
        hours = Hours(data={"hours": sent})
        assert hours.is_valid()
        assert hours.validated_data == {"hours": kept}
