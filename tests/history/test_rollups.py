from datetime import timedelta

import pytest
from django.utils import timezone

from occupancy.history import rollups
from occupancy.history.clock import day_of
from occupancy.history.rollups import discard_events_before, roll_up
from occupancy.models import DayRollup, Lot, RollupProgress, StateChange
from tests.history.conftest import utc
from training.simulated_history import simulate_history

NOW = utc("2026-11-10 12:00")
REPORTS = ("occupancy", "heat-map", "dwell", "slots")


@pytest.fixture(autouse=True)
def _at_noon(monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: NOW)


@pytest.fixture
def busy(past):
    past.move_to("Asia/Kolkata")
    simulate_history(past.lot, NOW - timedelta(days=6), NOW, "homes")
    return past


def forget_rollups():
    DayRollup.objects.all().delete()
    RollupProgress.objects.all().delete()


def test_reports_are_the_same_from_changes_alone(busy, ask, monkeypatch):
    rolled = [ask(report) for report in REPORTS]
    assert rolled[0]["total"]["total_sessions"] > 20
    forget_rollups()
    monkeypatch.setattr(rollups, "_SETTLING", timedelta(days=30))
    assert [ask(report) for report in REPORTS] == rolled
    assert not DayRollup.objects.exists()


def test_catching_up_goes_on_where_its_time_ran_out(busy, monkeypatch):
    whole = list(DayRollup.objects.order_by("day").values_list("day", "by_slot"))
    forget_rollups()
    monkeypatch.setattr(rollups, "_ROLL_BUDGET_S", -1)
    for done in (1, 2, 3, 4, 5, 6, 6):
        roll_up(NOW)
        assert list(DayRollup.objects.order_by("day").values_list("day", "by_slot")) == whole[:done]


def test_a_second_scheduler_on_the_same_day_writes_nothing(busy):
    forget_rollups()
    first, second = (rollups._progress_of(busy.lot.pk, day_of(NOW)) for _ in range(2))
    rollups._roll_next_day(first)
    rollups._roll_next_day(second)
    assert (DayRollup.objects.count(), RollupProgress.objects.get().turn) == (1, 1)


def test_idle_lots_cost_one_query_and_no_rollups(db, django_assert_num_queries):
    Lot.objects.bulk_create(Lot(slug=f"lot-{number}") for number in range(20))
    roll_up(NOW)
    roll_up(NOW + timedelta(days=2))
    with django_assert_num_queries(1):
        roll_up(NOW + timedelta(days=2, minutes=1))
    assert not DayRollup.objects.exists()


def test_a_late_change_overrules_what_was_rolled_up(past, ask):
    past.write("A1", ("2026-11-05 00:00", "occupied"), ("2026-11-08 00:00", "free"))
    roll_up(NOW)
    past.write("A1", ("2026-11-06 12:00", "unknown", "camera_silent"))
    days = ask("occupancy", "2026-11-05", "2026-11-10", step="day")["rows"]
    assert [day["coverage_percent"] for day in days] == [100, 50, 0, 0, 0, 0]


def test_discarding_keeps_reports_and_later_replay(busy, ask, monkeypatch):
    cut = utc("2026-11-07 09:10")
    reports, replay = [ask(report) for report in REPORTS], ask("replay", day="2026-11-08")
    whole_day = ask("replay", day="2026-11-07")
    monkeypatch.setattr(rollups, "_CHANGES_AT_ONCE", 10)
    monkeypatch.setattr(rollups, "_DISCARD_BUDGET_S", -1)
    assert discard_events_before(busy.lot, cut) == 10
    while discard_events_before(busy.lot, cut):
        pass
    assert StateChange.objects.filter(at__lt=cut).count() == len(busy.keys)
    assert [ask(report) for report in REPORTS] == reports
    earliest = "2026-11-07T14:40:00+05:30"
    assert ask("replay", day="2026-11-08") == replay | {"earliest": earliest}

    rest, cut_s = ask("replay", day="2026-11-07"), (14 * 60 + 40) * 60
    until_cut = {str(key): state for at, key, state in whole_day["changes"] if at <= cut_s}
    assert (rest["start"], rest["states"]) == (earliest, whole_day["states"] | until_cut)
    assert ask("replay", day="2026-11-06")["states"] == {}

    busy.write("A1", ("2026-11-06 12:00", "unknown", "camera_silent"))
    assert ask("slots", "2026-11-04", "2026-11-10")["rows"][1:] == reports[-1]["rows"][1:]


def test_nothing_is_discarded_before_it_is_rolled_up(busy):
    today = StateChange.objects.filter(at__gte=utc("2026-11-10 00:00"))
    before = today.count()
    forget_rollups()
    assert discard_events_before(busy.lot, NOW) == 0
    roll_up(NOW)
    assert discard_events_before(busy.lot, NOW) > 0
    assert today.count() == before
