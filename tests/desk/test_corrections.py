from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import numpy as np
from django.core.cache import cache
from django.core.files.storage import default_storage
from hypothesis import given
from hypothesis import strategies as st

from occupancy.desk import observing
from occupancy.desk.scenes import Glimpse, Scene
from occupancy.models import Correction
from tests.desk.conftest import frame, without
from tests.support import lot
from training.models import CollectionSettings, Label


def labels_by_people():
    return list(Label.objects.by_people().values_list("slot__name", "occupied", "author__username"))


def test_a_missed_car_stays_occupied_until_it_leaves_though_the_cache_is_lost(
    installed, misread, correct
):
    misread["A1"] = 0.02
    installed.show(frame())
    assert correct("A1", "occupied").json()["correction"]["author"] == "manager"
    for step in range(1, 4):
        cache.clear()
        installed.show(frame(without("B6"), noise=step), 40 * step)
        assert installed.states(40 * step)["A1"] == "occupied"
    installed.show(frame(without("A1", "B6")), 160)
    assert installed.history("A1") == [
        ("free", "reading"),
        ("occupied", "correction"),
        ("free", "reading"),
    ]
    assert labels_by_people() == [("A1", True, "manager")]
    assert correct("A1", None).status_code == 409


def test_a_wrong_free_does_not_hide_a_car_that_arrives(installed, misread, correct):
    misread["A2"] = 0.99
    installed.show(frame())
    correct("A2", "free")
    installed.show(frame(noise=1), 30)
    assert installed.states(30)["A2"] == "free"
    installed.show(frame((*lot.SOME, "A2")), 60)
    assert installed.states(60)["A2"] == "occupied"


def test_a_shadow_that_slowly_deepens_ends_nothing_but_a_sudden_one_would(
    installed, misread, correct
):
    edge = lot.OUTLINES.polygons[lot.NAMES.index("A2")][:, 0].mean() * lot.WIDTH
    shadow = (np.arange(lot.WIDTH) < edge)[None, :, None]
    misread["A2"] = 0.99
    installed.show(frame())
    correct("A2", "free")
    for step in range(1, 11):
        installed.show(frame(noise=step, shade=1 - shadow * 0.025 * step), 90 * step)
    assert installed.states(900)["A2"] == "free"
    installed.show(frame(), 990)
    assert installed.states(990)["A2"] == "occupied"


def test_something_passing_ends_nothing_on_a_fast_camera(installed, misread, correct):
    installed.camera.interval_s = 1
    installed.camera.save()
    misread["A2"] = 0.99
    installed.show(frame())
    correct("A2", "free")
    taken = (*lot.SOME, "A2")
    for second, cars in ((1, taken), (2, lot.SOME), (12, taken), (20, taken)):
        installed.show(frame(cars, noise=second), second)
        assert installed.states(second)["A2"] == "free"
    installed.show(frame(taken), 22)
    assert installed.states(22)["A2"] == "occupied"


def test_a_correction_is_no_evidence_and_outlasts_an_outage(installed, correct):
    installed.show(frame())
    correct("A1", "free")
    installed.show(lot.black_frame(), 30)
    assert installed.states(30)["A1"] == "unknown"
    assert correct("A3", "free").status_code == 409
    installed.show(frame(noise=1), 3000)
    assert installed.states(3000)["A1"] == "free"


def test_a_camera_that_did_not_see_the_correction_ends_it(installed, correct):
    installed.show(frame())
    correct("A1", "free")
    installed.show(frame(noise=1), 10, installed.add_camera("Roof"))
    assert installed.states(10)["A1"] == "occupied"


def test_the_label_is_kept_without_a_budget_and_withdrawn_by_undoing(installed, correct):
    CollectionSettings.objects.create(lot=installed.lot, budget_mb=0)
    installed.show(frame())
    correct("A1", "free")
    correct("A1", "free")
    assert labels_by_people() == [("A1", False, "manager")]
    assert Label.objects.get().frame.read() == frame()
    installed.show(frame(noise=1), 10)
    correct("A1", "occupied")
    assert labels_by_people() == [("A1", True, "manager")]
    assert correct("A1", None).status_code == 204
    assert (labels_by_people(), installed.slot("A1").corrected_to) == ([], "")
    assert not installed.lot.training_frames.exists()


def test_a_correction_whose_label_cannot_be_stored_is_not_made(installed, correct):
    CollectionSettings.objects.create(lot=installed.lot, budget_mb=0)
    installed.show(frame())
    with patch.object(default_storage, "save", side_effect=OSError):
        assert correct("A1", "free").status_code == 503
    assert installed.states()["A1"] == "occupied"
    assert not Correction.objects.exists()


def test_most_frames_cost_no_cache_read_and_no_query(installed, correct, django_assert_num_queries):
    with patch.object(observing, "observe", wraps=observing.observe) as seen:
        installed.show(frame())
        correct("A1", "free")
        installed.show(frame(noise=1), 10)
        installed.show(frame(noise=1), 11)
    with django_assert_num_queries(0), patch.object(cache, "get", wraps=cache.get) as read:
        observing.observe(*seen.call_args.args)
    assert not read.called


START = datetime(2026, 1, 1, tzinfo=UTC)
TARMAC, CAR = np.random.default_rng(0).normal(0, [[4], [20]], (2, 256))


def glimpse(second, car_share, p_occupied=0.9):
    signature = np.where(np.arange(256) < 256 * car_share, CAR, TARMAC).astype(np.int8)
    return Glimpse.of(START + timedelta(seconds=second), signature, p_occupied)


@given(st.integers(1, 300), st.integers(1, 55), st.sampled_from([1, 5, 30, 300]))
def test_a_car_is_noticed_however_slowly_it_parks(arrives_s, takes_s, interval_s):
    scene = Scene.starting_with(glimpse(0, 0))
    for second in range(interval_s, arrives_s + takes_s + interval_s + 200, interval_s):
        scene = scene.after(glimpse(second, (second - arrives_s) / takes_s), "free")
        assert second >= arrives_s or not scene.changed_since
    assert scene.has_changed(START + timedelta(seconds=second), 10, interval_s)


def test_a_reading_that_jumps_ends_a_free_correction_but_one_that_wavers_does_not():
    scene = Scene.starting_with(glimpse(0, 0, 0.6)).after(glimpse(100, 0, 0.3), "free")
    assert not scene.after(glimpse(110, 0, 0.7), "free").changed_since
    assert scene.after(glimpse(110, 0, 0.95), "free").changed_since
