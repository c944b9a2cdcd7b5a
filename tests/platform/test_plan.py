import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.arrangement import Measured, align
from occupancy.models import ViewCalibration, ViewSurvey
from occupancy.vehicles.surveying import survey_viewpoint
from occupancy.vision.frames import decode_frame, encode_jpeg
from occupancy.vision.ground import rotated
from tests.support import lot
from tests.support.vehicles import BAYS, OPPOSITE, car, layout_of, show

ROW_A = [name for name in lot.NAMES if name.startswith("A")]
TRUE_PLAN = {name: bay.corners * (1, -1) for name, bay in BAYS.items()}


@pytest.fixture(autouse=True)
def watched(installed, settings):
    settings.VEHICLE_READER = "tests.support.vehicles.ExactReader"
    settings.FRAME_OBSERVERS = ["occupancy.vehicles.pacing.observe"]


@pytest.fixture
def calibration(installed):
    return f"{installed.api}/viewpoints/{installed.viewpoint.pk}/calibration/"


@pytest.fixture
def level(installed):
    return f"{installed.api}/levels/{installed.lot.first_level().pk}"


def outlines(installed, client):
    return {s["id"]: s["outline"] for s in client.get(f"{installed.api}/map/").json()["slots"]}


def worst_error_m(plan):
    """Of each slot's centre against the truth, allowing only a shift and half turns."""
    found = np.array([np.mean(plan[name], axis=0) for name in lot.NAMES])
    truth = np.array([TRUE_PLAN[name].mean(axis=0) for name in lot.NAMES])
    found, truth = found - found.mean(axis=0), truth - truth.mean(axis=0)
    return min(np.abs(found - turn * truth).max() for turn in (1, -1))


def test_calibration_follows_frames_hints_and_outlines(installed, admin, calibration):
    assert admin.get(calibration).json()["progress"] == "no_frame"
    show(installed, [car("A1"), car("B3")], 0)
    found = admin.get(calibration).json()
    assert (found["progress"], found["vehicles"], len(found["box"])) == ("settled", 2, 8)
    assert admin.put(calibration, {"slot_width_m": 2.6}, format="json").json()["grid"] == []
    survey_viewpoint(installed.viewpoint.pk)
    assert admin.get(calibration).json()["camera_height_m"] == pytest.approx(24, abs=1)
    layout = calibration.replace("calibration", "layout")
    assert admin.get(layout).json()["slot_width_m"] == 2.6
    admin.put(layout, layout_of(lot.SCENE, lot.NAMES[1:]), format="json")
    assert admin.get(calibration).json()["progress"] == "working"


def test_a_settled_calibration_is_not_made_again_for_every_survey(installed):
    cars = [car("A1"), car("B3")]
    show(installed, cars, 0)
    first = ViewCalibration.objects.get().calibrated_at
    show(installed, cars, 120, 240)
    assert ViewCalibration.objects.get().calibrated_at == first


def test_a_single_row_judges_nothing_and_says_why_until_points_are_matched(
    installed, admin, calibration
):
    admin.put(calibration.replace("calibration", "layout"), layout_of(lot.SCENE, ROW_A), "json")
    show(installed, [car("A3", east=1.2)], 0, 120, 240)
    assert "height" in admin.get(calibration).json()["doubt"]
    assert ViewSurvey.objects.get().unjudged == dict.fromkeys(ROW_A, "uncalibrated")
    assert not installed.lot.alerts.exists()
    points = [
        (lot.SCENE.outline(BAYS[name])[0].tolist(), TRUE_PLAN[name][0].tolist())
        for name in ("A1", "A6", "B1", "B3", "B6")
    ]
    assert "at least 5" in admin.put(calibration, {"points": points[:4]}, "json").json()["detail"]
    admin.put(calibration, {"points": points}, "json")
    show(installed, [car("A3", east=1.2)], 360, 390, 480)
    assert installed.lot.alerts.get().kind == "two_slots"
    assert outlines(installed, admin)["A2"] == pytest.approx(TRUE_PLAN["A2"], abs=0.2)


def test_two_cameras_give_one_plan_in_metres(installed, admin, calibration):
    width = {"slot_width_m": 2.6}
    west, east = ([n for n in lot.NAMES if n[1] in columns] for columns in ("1234", "3456"))
    layout = layout_of(lot.SCENE, west) | width
    admin.put(calibration.replace("calibration", "layout"), layout, "json")
    opposite = installed.add_camera("Roof", layout_of(OPPOSITE, east) | width)
    show(installed, [car("B4")], 0)
    show(installed, [car("B4")], 1, camera=opposite, scene=OPPOSITE)
    plan = outlines(installed, admin)
    assert worst_error_m(plan) < 0.3
    for survey in admin.get(f"{installed.api}/vehicles/").json():
        centre = np.mean(survey["vehicles"][0]["outline"], axis=0)
        assert centre == pytest.approx(np.mean(plan["B4"], axis=0), abs=0.3)
    first, second = (v["place"] for v in admin.get(f"{installed.api}/map/").json()["viewpoints"])
    assert abs(first["heading_deg"] - second["heading_deg"]) == pytest.approx(180, abs=3)


@given(
    st.floats(-np.pi, np.pi), st.floats(-500, 500), st.sets(st.sampled_from(lot.NAMES), min_size=2)
)
def test_measured_slots_join_placed_ones_however_the_camera_stands(turn, shift, placed):
    measured = {name: rotated(outline, turn) + shift for name, outline in TRUE_PLAN.items()}
    view = Measured(measured, np.empty((0, 2, 2)), None)
    plan, _ = align({name: TRUE_PLAN[name] for name in placed}, {1: view})
    assert all(np.allclose(plan[name], TRUE_PLAN[name], atol=1e-6) for name in lot.NAMES)


def test_a_slot_moved_by_hand_moves_no_other_and_takes_its_vehicle_along(installed, admin, level):
    show(installed, [car("A1")], 0)
    before = outlines(installed, admin)
    moved = {name: np.add(before[name], (0, 40)).round(2).tolist() for name in ROW_A}
    slots = [{"key": installed.slot(n).pk, "before": before[n], "outline": moved[n]} for n in moved]
    place = {"x": 1, "y": 2, "heading_deg": 30}
    cameras = [place | {"viewpoint": installed.viewpoint.pk}]
    admin.patch(f"{level}/plan/", {"slots": slots, "cameras": cameras}, "json")
    show(installed, [car("A1"), car("B1"), car("B2")], 120)
    assert outlines(installed, admin) == before | moved
    assert admin.get(f"{installed.api}/map/").json()["viewpoints"][0]["place"] == place
    centre = np.mean(ViewSurvey.objects.get().vehicles[0]["outline"], axis=0)
    assert centre == pytest.approx(np.mean(moved["A1"], axis=0), abs=0.5)

    late = {"slots": [slots[0] | {"outline": before["B1"]}]}
    assert "place of A1" in admin.patch(f"{level}/plan/", late, "json").json()["detail"]
    admin.patch(f"{level}/plan/", late | {"on_conflict": "mine"}, "json")
    assert outlines(installed, admin)["A1"] == before["B1"]
    admin.delete(f"{level}/plan/")
    assert worst_error_m(outlines(installed, admin)) < 0.5


def test_a_picture_lies_under_the_plan_until_it_is_removed(installed, admin, level, settings):
    def underlay():
        return admin.get(f"{installed.api}/map/").json()["levels"][0]["underlay"]

    def put(data):
        return admin.put(f"{level}/underlay/", data, content_type="image/jpeg")

    assert "not a JPEG" in put(b"<svg onload=x>").json()["detail"]
    put(lot.frame())
    admin.patch(f"{level}/plan/", {"underlay_box": [-5, 2, 80, 60]}, "json")
    put(encode_jpeg(lot.image()[:200]))
    assert underlay()["box"] == [-5, 2, 80, 20]
    assert decode_frame(admin.get(f"{level}/underlay/").content).shape == (200, 800, 3)
    admin.delete(f"{level}/underlay/")
    assert (underlay(), list(settings.MEDIA_ROOT.rglob("*.jpeg"))) == (None, [])
