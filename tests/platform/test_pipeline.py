import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from occupancy import editing
from occupancy.models import Viewpoint
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import receive_frame
from occupancy.pipeline.states import expire_silent_cameras, record_readings
from occupancy.vision.errors import BadInput
from occupancy.vision.layout import parse_layout
from tests.support import lot

WITH_A2 = (*lot.SOME, "A2")
ALL_UNKNOWN = dict.fromkeys(lot.NAMES, "unknown")


def test_slots_are_unknown_until_a_frame_shows_them(installed):
    assert installed.states() == ALL_UNKNOWN
    installed.show(lot.frame())
    assert installed.states() == lot.states()
    assert installed.history("A1") == [("occupied", "reading")]


def test_a_slow_camera_changes_a_state_with_one_frame(installed):
    installed.show(lot.frame())
    installed.show(lot.frame(WITH_A2), 30)
    assert installed.states(30) == lot.states(WITH_A2)


def test_a_fast_camera_ignores_a_passing_car_but_not_one_that_stays(installed):
    installed.camera.interval_s = 4
    installed.camera.save()
    for second, occupied in (
        (0, lot.SOME),
        (4, WITH_A2),
        (8, lot.SOME),
        (12, WITH_A2),
        (16, WITH_A2),
    ):
        installed.show(lot.frame(occupied), second)
    assert installed.history("A2") == [("free", "reading")]
    installed.show(lot.frame(WITH_A2), 20)
    assert installed.states(20)["A2"] == "occupied"


def test_an_older_frame_never_overwrites_a_newer_one(installed):
    installed.show(lot.frame(), 30)
    installed.show(lot.frame(WITH_A2), 10)
    assert installed.states(30) == lot.states()


def test_a_silent_camera_reads_unknown_with_no_worker_and_its_gap_is_recorded(installed):
    installed.show(lot.frame())
    assert installed.states(99) == lot.states()
    assert installed.states(101) == ALL_UNKNOWN
    installed.show(lot.frame(), 500)
    assert installed.history("A2") == [
        ("free", "reading"),
        ("unknown", "camera_silent"),
        ("free", "reading"),
    ]
    assert installed.slot("A2").changes.get(state="unknown").at == installed.at(100)


def test_a_gated_frame_renews_freshness_and_a_lost_cache_only_forces_a_reread(installed):
    for second in (0, 90, 180):
        installed.show(lot.frame(), second)
    cache.clear()
    installed.show(lot.frame(), 270)
    assert installed.states(360) == lot.states()
    assert len(installed.history("A2")) == 1


def test_a_black_frame_gives_unknown_and_the_camera_recovers(installed):
    installed.show(lot.frame())
    installed.show(lot.black_frame(), 30)
    assert installed.states(30) == ALL_UNKNOWN
    assert installed.history("A2")[-1] == ("unknown", "unusable_frame")
    assert "black" in installed.camera.fault
    installed.show(lot.frame(), 60)
    assert (installed.states(60), installed.camera.fault) == (lot.states(), "")


def test_a_corrupt_frame_is_reported_and_changes_nothing(installed):
    installed.show(lot.frame())
    with pytest.raises(BadInput):
        installed.show(lot.frame(WITH_A2)[:20_000], 30)
    installed.camera.refresh_from_db()
    assert "corrupt" in installed.camera.fault
    assert installed.states(30) == lot.states()


def test_a_slot_seen_twice_counts_once_and_outlives_either_camera(installed):
    second = installed.add_camera("Roof", {"slots": lot.layout()["slots"][:2]}, interval_s=300)
    installed.show(lot.frame())
    installed.show(lot.frame(), 1, second)
    assert installed.states(1) == lot.states()
    expire_silent_cameras(installed.at(200))
    assert installed.states(200) == ALL_UNKNOWN | {"A1": "occupied", "A2": "free"}
    assert installed.history("A1") == [("occupied", "reading")]


def test_a_moved_outline_loses_its_reading_and_a_frame_read_with_the_old_one_is_dropped(installed):
    installed.show(lot.frame())
    before_the_edit = Viewpoint.objects.get()
    layout = lot.layout()
    layout["slots"][1]["polygon"] = layout["slots"][0]["polygon"]
    editing.apply_layout(installed.viewpoint, parse_layout(layout))
    assert installed.states() == lot.states() | {"A2": "unknown"}
    assert record_readings(before_the_edit, {}, installed.at(5)) is None
    installed.show(lot.frame(), 30)
    assert installed.states(30)["A2"] == "occupied"


def test_a_damaged_model_is_reported_and_the_shipped_one_reads(installed):
    installed.lot.model_key, installed.lot.model_digest = "lots/gone.pwm", "0"
    installed.lot.save()
    installed.show(lot.frame())
    assert "model file is missing" in installed.camera.fault
    assert installed.states() == lot.states()


@pytest.mark.parametrize(("clock_s", "fault"), [(101, ""), (-60, "clocks disagree")])
def test_a_frame_from_too_long_ago_or_from_the_future_is_not_read(installed, clock_s, fault):
    receive_frame(installed.camera, lot.frame(), installed.at(0))
    analyse_frame(installed.viewpoint.pk, installed.at(clock_s))
    installed.camera.refresh_from_db()
    assert installed.states() == ALL_UNKNOWN
    assert fault in installed.camera.fault


def test_history_keeps_its_order_when_two_cameras_frames_are_read_out_of_turn(installed):
    second = installed.add_camera("Roof", {"slots": lot.layout()["slots"][:2]})
    installed.show(lot.frame(), 20)
    key = installed.slot("A2").pk
    record_readings(second.viewpoints.get(), {key: (0.9999, 100)}, installed.at(10))
    assert installed.history("A2") == [("free", "reading"), ("occupied", "reading")]


def test_a_frames_queries_do_not_grow_with_its_slots(installed, settings):
    settings.FRAME_OBSERVERS = []
    queries = []
    for copies in (1, 12):
        slots = [
            s | {"id": f"{s['id']}-{copies}-{n}"}
            for n in range(copies)
            for s in lot.layout()["slots"]
        ]
        camera = installed.add_camera(f"Camera {copies}", {"slots": slots})
        with CaptureQueriesContext(connection) as captured:
            installed.show(lot.frame(), camera=camera)
        queries.append(len(captured))
    assert queries[0] == queries[1] <= 20
