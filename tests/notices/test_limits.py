from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from occupancy.alerts.limits import check_limits
from occupancy.alerts.overstays import arrival_in
from occupancy.models import Alert, Camera, Delivery, Limits, Lot, Slot
from occupancy.pipeline.states import expire_silent_cameras
from tests.notices.readings import read
from tests.support import lot

HOUR = {"kind": "standard", "minutes": 60}
WEEKDAYS = [{"days": [0, 1, 2, 3, 4], "start": "08:00", "end": "18:00"}]


@pytest.fixture
def set_limits(installed, admin):
    Lot.objects.update(debounce_s=0, time_zone="Europe/Berlin")
    Camera.objects.update(interval_s=600)
    installed.camera.refresh_from_db()

    def change(**limits):
        saved = admin.patch(f"{installed.api}/limits/", limits, "json")
        assert saved.status_code == 200, saved.text
        return saved.json()

    installed.start += timedelta(minutes=1)
    return change


def park(installed, taken, *minutes, unseen=()):
    for minute in minutes:
        read(installed, taken, minute * 60, unseen)
        for _ in ("one scheduler", "another"):
            check_limits(installed.at(minute * 60))


def alerts(installed):
    """Each one's slots, and the minutes at which it opened and closed."""

    def minute(at):
        return at and round((at - installed.start).total_seconds() / 60)

    return [
        (*each.slots.values_list("name", flat=True), minute(each.opened_at), minute(each.closed_at))
        for each in Alert.objects.order_by("pk")
    ]


def test_each_kind_has_its_limit_and_each_vehicle_its_alert(installed, admin, set_limits):
    Slot.objects.filter(name="A2").update(kind="loading")
    Slot.objects.filter(name="A3").update(kind="reserved")
    set_limits(time_limits=[HOUR, {"kind": "loading", "minutes": 20}])
    park(installed, ["A1", "A2", "A3"], 0, 19, 20, 40, 59, 60)
    shown = admin.get(f"{installed.api}/alerts/?kind=overstay&slot=A1").json()["results"][0]
    assert shown["details"]["detail"] == "Taken for longer than the limit of 1 h."
    admin.post(f"{installed.api}/alerts/{shown['key']}/dismiss/")
    read(installed, ["A1", "A3"], 69 * 60)  # Another takes its place between two checks.
    park(installed, ["A1", "A2", "A3"], 70, 90)
    park(installed, ["A2", "A3"], 100)
    assert alerts(installed) == [("A2", 20, 70), ("A1", 60, 100), ("A2", 90, None)]


def test_many_overstays_open_and_close_in_as_many_queries_as_one(
    installed, admin, set_limits, receiver
):
    def queries(taken, minute):
        read(installed, taken, minute * 60)
        with CaptureQueriesContext(connection) as captured:
            check_limits(installed.at(minute * 60))
        return len(captured)

    set_limits(time_limits=[HOUR])
    admin.post(f"{installed.api}/webhooks/", {"url": receiver.url}, "json")
    costs = []
    for start, taken in ((0, ["A1"]), (70, lot.NAMES)):
        park(installed, taken, start, start + 20, start + 40)
        costs.append([queries(taken, start + 60), queries([], start + 65)])
    assert costs[0] == costs[1]
    assert alerts(installed) == [("A1", 60, 65), *((name, 130, 135) for name in lot.NAMES)]
    assert Delivery.objects.count() == 2 * (1 + len(lot.NAMES))


def test_a_brief_unknown_restarts_no_stay_and_a_long_one_does(installed, set_limits):
    set_limits(time_limits=[HOUR])
    both = ["A1", "A2"]
    park(installed, both, 0)
    park(installed, both, 20, 21, unseen=both)
    park(installed, both, 25, 26, unseen=["A2"])
    assert installed.history("A1")[1][0] == "unknown"
    park(installed, both, 40, 60)
    park(installed, both, 62, 63, unseen=both)
    park(installed, both, 65, 80, 99, 100)
    assert alerts(installed) == [("A1", 60, None), ("A2", 100, None)]


@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from(["free", "occupied", "unknown"]))))
def test_a_stay_holds_no_free_moment_and_no_long_gap(steps):
    start, states = datetime(2026, 1, 1, tzinfo=UTC), []
    changes = []
    for minutes, state in [*steps, (1, "occupied")]:
        changes.append((start + timedelta(minutes=len(states)), state))
        states += state[0] * minutes
    first = (arrival_in(changes) - start) // timedelta(minutes=1)
    before, stay = "".join(states[:first]), "".join(states[first:])
    assert stay[0] == "o"
    assert "f" not in stay
    assert "u" * 11 not in stay
    assert before.endswith("u" * 11) or not before.rstrip("u").endswith("o")


@pytest.mark.parametrize("is_expired", [False, True])
def test_stale_evidence_raises_nothing(installed, set_limits, is_expired):
    set_limits(time_limits=[HOUR], nearly_full_percent=90)
    park(installed, ["A1"], 0, 25, 50)
    check_limits(installed.at(65 * 60))  # Fresh still, but from before the limit.
    read(installed, lot.NAMES, 55 * 60)
    if is_expired:
        expire_silent_cameras(installed.at(90 * 60))
    for minute in (90, 95, 200):
        check_limits(installed.at(minute * 60))
    assert alerts(installed) == []


def test_a_limit_counts_only_within_its_hours_on_the_lots_clock(installed, set_limits):
    set_limits(time_limits=[HOUR | {"schedule": WEEKDAYS}])
    Camera.objects.update(interval_s=24 * 3600)
    installed.camera.refresh_from_db()
    # A Sunday noon in Berlin, on which the clocks went forward.
    installed.start = datetime(2099, 3, 29, 10, tzinfo=UTC)
    eight = 20 * 60
    park(installed, ["A1"], 0, 120, eight, eight + 59, eight + 60, eight + 599)
    check_limits(installed.at((eight + 600) * 60))
    assert alerts(installed) == [("A1", eight + 60, eight + 600)]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("limits/", {"time_limits": [], "nearly_full_percent": None}),
        ("cameras/{camera}/", {"is_enabled": False}),
    ],
)
def test_alerts_close_when_nothing_watches_them(installed, admin, set_limits, path, body):
    set_limits(time_limits=[{"kind": "standard", "minutes": 1}], nearly_full_percent=1)
    park(installed, ["A1"], 0, 1)
    assert Alert.objects.ongoing().count() == 2
    admin.patch(f"{installed.api}/{path.format(camera=installed.camera.pk)}", body, "json")
    check_limits(installed.at(120))
    assert not Alert.objects.ongoing().exists()


def test_nearly_full_does_not_flap(installed, set_limits):
    set_limits(nearly_full_percent=80)
    assert len(lot.NAMES) == 12  # So it takes 10, and lasts until there are 8.
    park(installed, lot.NAMES[:10], 0)
    park(installed, lot.NAMES[:9], 1, 2)
    park(installed, lot.NAMES[:10], 3, 4)
    for minute, taken in enumerate([9, 10, 9, 9, 9, 9, 9, 9, 8, 7, 11], start=5):
        park(installed, lot.NAMES[:taken], minute)
    park(installed, lot.NAMES, 16, 17, 30, unseen=lot.NAMES)
    park(installed, lot.NAMES[:8], 31, 35, 36)
    assert alerts(installed) == [(4, 36)]
    assert Alert.objects.get().details["detail"] == "10 of 12 slots were taken."


def test_closed_slots_are_no_room_and_unknown_ones_are_not_taken(installed, set_limits):
    set_limits(nearly_full_percent=100)
    park(installed, lot.NAMES, 0, 2, unseen=["A1"])
    Slot.objects.filter(name="A1").update(is_closed=True)
    park(installed, lot.NAMES, 3, 4)
    assert alerts(installed) == [(4, None)]


def test_quiet_lots_cost_no_queries_of_their_own(installed, set_limits, django_assert_num_queries):
    set_limits(time_limits=[HOUR], nearly_full_percent=90)
    for number in range(5):
        Limits.objects.create(lot=Lot.objects.create(slug=f"l{number}"), nearly_full_percent=90)
    park(installed, ["A1"], 0)
    with django_assert_num_queries(3):
        check_limits(installed.at(59 * 60))
