import cv2
import numpy as np
import pytest
from django.core.cache import cache
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.common import UFPR05_DAYS, outlines_of, ufpr05
from occupancy import editing
from occupancy.models import ReferenceFrame, ViewCalibration
from occupancy.pipeline import frame_cache
from occupancy.pipeline.slot_views import slot_views_of
from occupancy.vision.drift import Reference, glance_at
from occupancy.vision.frames import decode_frame, encode_jpeg, inspect_frame
from occupancy.vision.layout import parse_layout
from tests.cameras.pictures import ALL_UNKNOWN, alerts, captioned, moved, other_scene
from tests.cameras.test_masks import set_masks
from tests.support import lot
from tests.support.needs import real_data

OTHERS = ("A2", "A5", "B1", "B3", "B4")
observed = []


def observe(analysed):
    observed.append(analysed)


def glance(jpeg):
    return glance_at(inspect_frame(jpeg))


def offset_of(jpeg):
    """How far the scene lies from where it was drawn, in frame widths."""
    motion = Reference(glance(lot.frame())).locate(glance(jpeg)).motion
    return np.abs(motion.of([[0.5, 0.5]]) - 0.5).max()


@settings(max_examples=25)
@given(st.floats(-0.16, 0.16), st.floats(-0.12, 0.12), st.floats(-1.5, 1.5))
def test_a_movement_is_measured_despite_other_cars_and_a_fixed_caption(right, down, degrees):
    caption = "2026-03-01 12:00:00  North gate camera 1"
    reference = Reference(glance(captioned(lot.frame(), caption)))
    frame = captioned(moved(lot.frame(OTHERS, 1), right, down, degrees), caption)
    centre = reference.locate(glance(frame)).motion.of([[0.5, 0.5]])[0]
    assert centre == pytest.approx((0.5 + right, 0.5 + down * lot.WIDTH / lot.HEIGHT), abs=0.004)


def test_a_small_shift_is_compensated_for_readers_observers_and_viewers(installed, admin, settings):
    settings.FRAME_OBSERVERS = [*settings.FRAME_OBSERVERS, f"{__name__}.observe"]
    installed.show(lot.frame())
    installed.show(moved(lot.frame(OTHERS), right=0.04), 30)
    assert (alerts(), installed.states(30)) == ([], lot.states(OTHERS))
    assert observed[-1].outlines.fingerprint == lot.OUTLINES.fingerprint
    shown = admin.get(f"{installed.api}/viewpoints/{installed.viewpoint.pk}/frame/").content
    later = frame_cache.latest(installed.viewpoint.pk).frame.data
    stored = installed.lot.training_frames.get(origin="after_change")
    assert (
        max(map(offset_of, (observed[-1].received.frame.data, shown, later, stored.read()))) < 0.003
    )
    assert stored.labels.first().outline in [p.tolist() for p in lot.OUTLINES.polygons]


def test_a_large_shift_gives_unknown_and_one_alert_until_the_camera_is_put_back(installed):
    installed.show(lot.frame())
    for second in (30, 60):
        installed.show(moved(lot.frame(), right=0.15), second)
        assert (alerts(), installed.states(second)) == ([("camera_moved", True)], ALL_UNKNOWN)
        assert not frame_cache.latest(installed.viewpoint.pk).placement.fits_outlines
        cache.clear()
    assert "moved by 15%" in installed.camera.fault
    installed.show(lot.frame(), 90)
    assert (alerts(), installed.states(90)) == ([("camera_moved", False)], lot.states())


def test_creeping_does_not_carry_the_reference_along(installed):
    for step in range(8):
        installed.show(moved(lot.frame(), down=0.01 * step), 600 * step)
    assert alerts() == [("camera_moved", True)]


def test_another_scene_is_never_read_and_is_reported_once_it_lasts(installed):
    installed.show(lot.frame())
    for step in (1, 2, 3):
        assert alerts() == []
        installed.show(other_scene(step), 30 * step)
        assert installed.states(30 * step) == ALL_UNKNOWN
    assert alerts() == [("camera_moved", True)]


def test_a_view_that_changes_bit_by_bit_is_followed_across_a_restart(installed):
    before, after = decode_frame(lot.frame()), decode_frame(other_scene())
    for step in range(11):
        installed.show(
            encode_jpeg(cv2.addWeighted(before, 1 - step / 10, after, step / 10, 0)), 600 * step
        )
    cache.clear()
    installed.show(other_scene(), 7000)
    assert installed.camera.fault == ""
    assert ReferenceFrame.objects.get().recent_jpeg


@pytest.mark.parametrize("size", [(400, 300), (1600, 1200), (1280, 720)])
def test_another_resolution_of_the_same_view_changes_nothing(installed, size):
    installed.show(lot.frame())
    installed.show(encode_jpeg(cv2.resize(decode_frame(lot.frame(OTHERS)), size)), 30)
    assert (installed.camera.fault, installed.states(30)) == ("", lot.states(OTHERS))


def test_a_frame_cropped_to_another_shape_is_noticed_and_can_be_realigned(installed, admin):
    installed.show(lot.frame())
    for second in (30, 60, 90):
        installed.show(cropped := encode_jpeg(decode_frame(lot.frame())[75:525]), second)
    assert (alerts(), installed.states(90)) == ([("camera_moved", True)], ALL_UNKNOWN)
    assert "from 1.33:1 to 1.78:1" in installed.camera.fault
    accept(admin, installed, propose(admin, installed))
    installed.show(cropped, 120)
    assert installed.states(120) == lot.states()


def propose(client, installed, key=None):
    url = f"{installed.api}/viewpoints/{key or installed.viewpoint.pk}/realignment/"
    return client.post(url).json()


def accept(client, installed, proposal, key=None, **options):
    url = f"{installed.api}/viewpoints/{key or installed.viewpoint.pk}/realignment/accept/"
    return client.post(url, {"token": proposal["token"], **options}, format="json")


@pytest.mark.parametrize("movement", [{"down": 0.08}, {"degrees": 14, "zoom": 0.85}])
def test_a_realignment_changes_nothing_until_accepted_and_keeps_the_slots(
    installed, admin, movement
):
    installed.show(lot.frame())
    for second in (30, 60, 90):
        installed.show(moved(lot.frame(), **movement), second)
    proposal = propose(admin, installed)
    assert proposal["is_found"]
    assert editing.layout_of(installed.viewpoint)["slots"] == proposal["before"]
    assert accept(admin, installed, proposal).json()["trouble"] == ""
    assert editing.layout_of(installed.viewpoint)["slots"] == proposal["after"]
    installed.show(moved(lot.frame(OTHERS), **movement), 120)
    assert (alerts(), installed.states(120)) == ([("camera_moved", False)], lot.states(OTHERS))
    assert [state for state, _ in installed.history("A1")] == ["occupied", "unknown", "free"]


def test_a_realignment_takes_zones_masks_and_matched_points_along(installed, admin):
    box = np.array([[0.1, 0.05], [0.3, 0.05], [0.3, 0.1], [0.1, 0.1]])
    editing.apply_layout(installed.viewpoint, parse_layout(lot.layout() | {"no_parking": [box]}))
    set_masks(admin, installed, [box.tolist()])
    hints = {"points": [[[x / 10, 0.5], [x, 3]] for x in range(1, 7)]}
    ViewCalibration.objects.create(viewpoint=installed.viewpoint, hints=hints)
    installed.show(lot.frame())
    installed.show(moved(lot.frame(), right=0.1), 30)
    (mask,) = accept(admin, installed, propose(admin, installed)).json()["masks"]
    installed.viewpoint.refresh_from_db()
    for polygon in (mask, *installed.viewpoint.ground["no_parking"]):
        assert np.abs(polygon - box - (0.1, 0)).max() < 0.004
    spot, place = ViewCalibration.objects.get().hints["points"][0]
    assert (spot, place) == (pytest.approx((0.2, 0.5), abs=0.004), [1, 3])


def test_a_realignment_leaves_out_slots_that_have_left_the_frame(installed, admin):
    installed.show(lot.frame())
    installed.show(moved(lot.frame(), right=0.35), 30)
    accept(admin, installed, propose(admin, installed))
    kept = {slot["id"] for slot in editing.layout_of(installed.viewpoint)["slots"]}
    assert "A1" in kept
    assert "A6" not in kept


def test_a_realignment_needs_an_admin_a_clear_frame_and_an_unchanged_view(
    installed, admin, client_of
):
    assert "no recent frame" in propose(admin, installed)["detail"]
    installed.show(lot.frame())
    assert propose(client_of("manager"), installed)["code"] == "permission_denied"
    assert propose(client_of("outsider"), installed)["code"] == "not_found"
    proposal = propose(admin, installed)
    assert accept(client_of("manager"), installed, proposal).status_code == 403
    editing.apply_layout(installed.viewpoint, parse_layout(lot.layout()))
    assert accept(admin, installed, proposal).status_code == 409
    installed.show(lot.black_frame(), 30)
    assert "black" in propose(admin, installed)["detail"]


def test_drawing_the_slots_anew_ends_the_alert_but_a_small_edit_does_not(installed):
    installed.show(lot.frame())
    frame, slots = moved(lot.frame(), down=0.075), lot.layout()["slots"]
    redrawn = [s | {"polygon": (np.array(s["polygon"]) + (0, 0.1)).tolist()} for s in slots]
    for second, count, is_moved in (
        (30, 0, True),
        (60, 2, True),
        (90, 12, False),
        (120, 12, False),
    ):
        layout = {"slots": redrawn[:count] + slots[count:]}
        editing.apply_layout(installed.viewpoint, parse_layout(layout))
        installed.show(frame, second)
        assert alerts() == [("camera_moved", is_moved)]
    assert installed.states(120) == lot.states()


def test_outlines_are_built_once_for_each_revision(installed, django_assert_num_queries):
    views = slot_views_of(installed.viewpoint)
    with django_assert_num_queries(0):
        assert slot_views_of(installed.viewpoint) is views
    editing.apply_layout(installed.viewpoint, parse_layout({"slots": lot.layout()["slots"][:3]}))
    assert len(slot_views_of(installed.viewpoint).slots) == 3


def test_two_real_days_raise_no_alert_and_a_real_shift_does(installed, settings):
    settings.FRAME_OBSERVERS = []
    frames = ufpr05(real_data("pklot").parent, *UFPR05_DAYS)
    slots = [{"id": n, "polygon": p} for n, p in enumerate(outlines_of(frames[0]).polygons)]
    camera = installed.add_camera("Real", {"slots": slots}, interval_s=300)
    for frame in frames:
        second = (frame.taken_at - frames[0].taken_at).total_seconds()
        installed.show(frame.read(), second, camera)
        assert camera.fault == ""
    installed.show(moved(frames[-1].read(), down=0.15), second + 300, camera)
    assert alerts() == [("camera_moved", True)]
