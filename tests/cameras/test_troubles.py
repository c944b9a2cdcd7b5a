from dataclasses import replace

import pytest
from django.core.cache import cache

from occupancy.models import Camera
from occupancy.pipeline.intake import capture_frame
from occupancy.pipeline.troubles import notice_offline_cameras
from occupancy.vision.frames import encode_jpeg
from tests.cameras.pictures import ALL_UNKNOWN, alerts, captioned, flat, lit
from tests.support import lot
from training.simulator.render import Light


def test_a_silent_camera_gets_one_alert_and_recovers(installed, admin):
    installed.add_camera("Not yet wired")
    installed.show(lot.frame())
    notice_offline_cameras(installed.at(90))
    assert alerts() == []
    for second in (110, 120, 5000):
        notice_offline_cameras(installed.at(second))
    assert (alerts(), installed.states(110)) == ([("camera_offline", True)], ALL_UNKNOWN)
    assert admin.get(f"{installed.api}/cameras/").json()["results"][0]["trouble"] == "offline"
    installed.camera.refresh_from_db()
    installed.show(lot.frame(), 5010)
    notice_offline_cameras(installed.at(5020))
    assert (alerts(), installed.states(5020)) == ([("camera_offline", False)], lot.states())


def test_a_camera_that_never_answers_is_offline_until_it_is_disabled(installed, admin, tmp_path):
    camera = installed.add_camera("Folder", source="folder", config={"path": str(tmp_path / "x")})
    capture_frame(camera.pk)
    notice_offline_cameras(installed.at(200))
    assert "no such folder" in camera.alerts.get().details["detail"]
    admin.patch(f"{installed.api}/cameras/{camera.pk}/", {"is_enabled": False}, format="json")
    notice_offline_cameras(installed.at(400))
    assert alerts() == [("camera_offline", False)]
    assert not Camera.objects.filter(is_offline=True).exists()


@pytest.mark.parametrize("has_clock", [False, True])
def test_a_frozen_picture_gives_unknown_and_one_alert_and_recovers(installed, has_clock):
    for second in range(0, 480, 60):
        installed.show(captioned(lot.frame(), f"12:{second * has_clock}"), second)
        assert installed.states(second) == (lot.states() if second < 300 else ALL_UNKNOWN)
    assert alerts() == [("camera_frozen", True)]
    installed.show(lit(lot.frame(), 1), 480)
    assert (alerts(), installed.states(480)) == ([("camera_frozen", False)], lot.states())


def test_a_still_and_empty_lot_is_not_frozen(installed):
    for minute in range(12):
        installed.show(lit(lot.frame(()), 1, seed=minute), 60 * minute)
    assert (alerts(), installed.states(660)) == ([], lot.states(()))


@pytest.mark.parametrize("level", [0, 20, 128, 250])
def test_a_covered_camera_gives_unknown_and_one_alert_and_recovers(installed, level):
    installed.show(lot.frame())
    for step in range(1, 9):
        installed.show(captioned(flat(level, step), "Gate camera, north side"), 60 * step)
        assert installed.states(60 * step) == ALL_UNKNOWN
        assert alerts() == ([("camera_covered", True)] if step >= 3 else [])
        if step == 4:
            cache.clear()
    installed.show(lot.frame(), 540)
    assert (alerts(), installed.states(540)) == ([("camera_covered", False)], lot.states())


def test_a_night_too_dark_to_read_is_unknown_without_an_alert_unless_it_never_ends(installed):
    shares = [1, 0.7, 0.4, 0.2, 0.08, 0.02, *[0] * 12]
    for step, share in enumerate(shares):
        installed.show(lit(lot.frame(), share, step), 600 * step)
    assert (alerts(), installed.states(600 * step)) == ([], ALL_UNKNOWN)
    installed.show(flat(0), 24 * 3600)
    assert alerts() == [("camera_covered", True)]


def test_lights_going_out_at_once_are_no_cover_while_the_scene_shows_faintly(installed):
    installed.show(lot.frame())
    for step in range(1, 6):
        installed.show(lit(lot.frame(), 0.04, step), 60 * step)
    assert (alerts(), installed.states(300)) == ([], ALL_UNKNOWN)


def test_a_night_under_lamps_is_read(installed):
    night = replace(lot.SCENE, light=Light(sunshine=0, lamps=((4, 4), (12, 12))))
    installed.show(lot.frame())
    for step in range(1, 5):
        installed.show(encode_jpeg(night.render([], step)), 60 * step)
    assert (alerts(), installed.states(240)) == ([], lot.states(()))
