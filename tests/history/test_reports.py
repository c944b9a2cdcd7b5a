import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from occupancy import editing
from occupancy.history.rollups import roll_up
from occupancy.models import Slot, StateChange
from tests.history.conftest import utc
from tests.support import lot as scene

ADDRESSES = ["occupancy/", "heat-map/", "dwell/", "slots/", "replay/", "export/?report=slots"]


@pytest.fixture(autouse=True)
def _in_november(monkeypatch, installed):
    installed.start = utc("2026-11-10 12:00")
    monkeypatch.setattr(timezone, "now", lambda: installed.start)


def column(report, name="occupancy_percent"):
    return [row[name] for row in report["rows"]]


def test_figures_of_a_known_day(past, ask):
    day = "2026-11-02"
    past.write("A1", (f"{day} 00:00", "free"), (f"{day} 08:00", "occupied"))
    past.write("A1", (f"{day} 14:00", "free"), (f"{day} 18:00", "closed", "edit"))
    past.write("A2", (f"{day} 00:00", "free"), (f"{day} 08:30", "occupied"))
    past.write("A2", (f"{day} 08:50", "free"), (f"{day} 12:00", "unknown", "camera_silent"))
    expected = {
        "occupancy_percent": 21.1,
        "total_sessions": 2,
        "turnover": 0.0667,
        "average_dwell_time": 190,
        "coverage_percent": 71.4,
        "closed_percent": 12.5,
    }
    for report in ("occupancy", "heat-map", "dwell", "slots"):
        assert ask(report, day)["total"] == expected
    hours = ask("occupancy", day, step="hour")
    assert column(hours)[7:19] == [0, 66.7, 50, 50, 50, 100, 100, 0, 0, 0, 0, None]
    assert column(hours, "peak_percent")[8] == 100
    assert column(ask("heat-map", day)) == column(hours) + [None] * 6 * 24
    assert column(ask("dwell", day), "total_sessions") == [0, 1, 0, 0, 0, 1, 0, 0]
    assert column(ask("slots", day), "average_dwell_time") == [360, 20]
    assert ask("slots", day)["by_kind"] == {"standard": expected}


@pytest.mark.parametrize(
    ("zone", "day", "hours", "starts"),
    [
        ("Europe/Berlin", "2026-10-25", 25, ["02:00:00+02:00", "02:00:00+01:00"]),
        ("Pacific/Auckland", "2026-09-27", 23, ["01:00:00+12:00", "03:00:00+13:00"]),
        ("America/St_Johns", "2026-11-01", 25, ["01:00:00-02:30", "01:00:00-03:30"]),
        ("Asia/Kathmandu", "2026-11-01", 24, ["00:00:00+05:45", "23:00:00+05:45"]),
        ("America/Santiago", "2026-09-06", 23, ["01:00:00-03:00"]),
        ("Australia/Lord_Howe", "2026-10-04", 23.5, ["01:00:00+10:30", "02:30:00+11:00"]),
    ],
)
def test_a_local_day_has_its_own_length(past, ask, zone, day, hours, starts):
    past.move_to(zone)
    midnight = utc(f"{day} 00:00").replace(tzinfo=past.lot.zone).astimezone(utc(day + "T00").tzinfo)
    past.write("A1", (midnight - timedelta(days=1), "free"), (midnight, "occupied"))
    past.write("A1", (midnight + timedelta(hours=6), "free"))
    by_hour = ask("occupancy", day, step="hour")
    assert len(by_hour["rows"]) == round(hours + 0.1)
    assert {f"{day}T{start}" for start in starts} <= set(column(by_hour, "start"))
    assert len(ask("occupancy", day, step="quarter")["rows"]) == 4 * hours
    assert column(ask("occupancy", day, step="day")) == [round(600 / hours, 1)]
    assert column(ask("slots", day)) == [round(600 / hours, 1)]


def test_rolled_up_history_follows_a_change_of_zone(past, ask):
    past.write("A1", ("2026-11-01 00:00", "free"), ("2026-11-02 18:15", "occupied"))
    past.write("A1", ("2026-11-02 19:15", "free"))
    roll_up(timezone.now())

    def busy():
        cells = ask("heat-map", "2026-11-02", "2026-11-08")["rows"]
        return [
            (c["weekday"], c["hour"], share) for c in cells if (share := c["occupancy_percent"])
        ]

    assert busy() == [("monday", 18, 75), ("monday", 19, 25)]
    past.move_to("Asia/Kathmandu")
    assert busy() == [("tuesday", 0, 100)]
    assert column(ask("slots", "2026-11-02"), "total_sessions") == [0]
    assert column(ask("slots", "2026-11-03"), "total_sessions") == [1]


def test_with_every_worker_dead_the_stored_states_become_a_gap(installed, ask):
    installed.show(scene.frame())
    installed.start += timedelta(days=3)
    days = ask("occupancy", "2026-11-10", "2026-11-20", step="day")
    assert column(days) == [round(100 * len(scene.SOME) / len(scene.states()), 1), *[None] * 3]
    assert column(days, "total_sessions")[1:] == [None] * 3
    assert column(days, "coverage_percent")[1:] == [0] * 3
    assert set(ask("replay")["states"].values()) == {"unknown"}


def test_slots_count_only_while_they_existed(installed, past, ask):
    past.write("A1", ("2026-11-08 00:00", "occupied"))
    past.write("A2", ("2026-11-09 00:00", "free"))
    with editing.editing(past.lot.pk):
        editing.archive_slots(Slot.objects.filter(name="A1"))
    installed.start += timedelta(hours=30)
    days = ask("occupancy", "2026-11-07", "2026-11-11", step="day")
    assert column(days) == [None, 100, 50, 33.3, 0]
    assert column(days, "coverage_percent") == [None, 100, 100, 100, 100]
    assert column(ask("slots", "2026-11-10"), "is_archived") == [True, False]
    assert column(ask("slots", "2026-11-11"), "id") == ["A2"]
    assert ask("replay", day="2026-11-10")["changes"] == [[12 * 3600, past.keys["A1"], "absent"]]


def test_today_ends_now_and_the_future_is_empty(past, ask):
    past.write("A1", ("2026-11-10 09:00", "free"), ("2026-11-10 11:00", "occupied"))
    assert ask("slots")["total"]["occupancy_percent"] == 33.3
    assert ask("occupancy")["rows"][-1]["start"] == "2026-11-10T11:00:00Z"
    for report in ("occupancy", "slots"):
        assert ask(report, "2027-01-01")["rows"] == []
    assert set(column(ask("dwell", "2027-01-01"), "total_sessions")) == {None}


def test_replay_gives_a_local_days_opening_states_and_changes(past, ask):
    past.move_to("America/New_York")
    past.write("A1", ("2026-10-20 09:00", "free"), ("2026-11-01 02:00", "occupied"))
    past.write("A1", ("2026-11-02 04:30", "free"), ("2026-11-02 05:00", "occupied"))
    key = past.keys["A1"]
    assert ask("replay", day="2026-11-01") == {
        "time_zone": "America/New_York",
        "earliest": "2026-10-20T05:00:00-04:00",
        "start": "2026-11-01T00:00:00-04:00",
        "end": "2026-11-02T00:00:00-05:00",
        "states": {str(key): "occupied"},
        "changes": [[24.5 * 3600, key, "free"]],
    }
    before = ask("replay", day="2026-10-01")
    assert before["start"] == before["end"]


def test_csv_has_local_times_empty_gaps_and_no_formulas(installed, past, client_of):
    past.move_to("Europe/Berlin")
    past.write("A1", ("2026-10-25 00:00", "occupied"), ("2026-10-25 02:00", "unknown"))
    Slot.objects.filter(name="A1").update(name='=Ä("x",1)')

    def table(report):
        query = {"report": report, "first_day": "2026-10-25", "last_day": "2026-10-25"}
        response = client_of("viewer").get(
            f"{installed.api}/history/export/", query | {"step": "hour"}
        )
        assert f'"main-{report}-2026-10-25-to-2026-10-25.csv"' in response["Content-Disposition"]
        assert response.content.startswith(b"\xef\xbb\xbf")
        return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"))))

    assert [row[:3] for row in table("occupancy")[3:6]] == [
        ["2026-10-25 02:00:00", "2026-10-25 00:00:00", "100.0"],
        ["2026-10-25 02:00:00", "2026-10-25 01:00:00", "100.0"],
        ["2026-10-25 03:00:00", "2026-10-25 02:00:00", ""],
    ]
    assert table("slots")[1][:3] == ['\'=Ä("x",1)', "standard", "Ground"]
    assert (len(table("heat-map")), len(table("dwell"))) == (169, 9)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("occupancy/?first_day=soon", "first_day"),
        ("slots/?last_day=9999-12-31", "Give a year"),
        ("replay/?day=0001-01-01", "Give a year"),
        ("dwell/?first_day=2026-12-01", "after the last"),
        ("heat-map/?first_day=2020-01-01", "at most 732 days"),
        ("occupancy/?first_day=2026-01-01&step=quarter", "at most 93 days"),
        ("export/?report=cameras", "report"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(installed, admin, query, cause):
    response = admin.get(f"{installed.api}/history/{query}")
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)


def test_only_members_see_history_even_of_a_public_lot_without_any(installed, client_of):
    installed.lot.is_public = True
    installed.lot.save()
    assert not StateChange.objects.exists()
    for who, status in (("anonymous", 401), ("outsider", 404), ("viewer", 200)):
        for address in ADDRESSES:
            assert client_of(who).get(f"{installed.api}/history/{address}").status_code == status
