from base64 import b64decode
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from occupancy.models import Camera
from occupancy.pipeline.intake import capture_frame
from tests.cameras.test_masks import CORNER, hides_the_corner, set_masks
from tests.platform.test_odd_input import ODD
from tests.support import lot
from tests.support.cameras import CREDENTIALS, PASSWORD, USERNAME


def snapshot(url):
    return {"source": "snapshot", "config": {"url": url}}


@pytest.fixture
def saved(installed, site_admin, web):
    """The address in the API of the lot's camera, which now signs in to `web`."""
    url = f"{installed.api}/cameras/{installed.camera.pk}/"
    body = snapshot(f"{web.url}/snapshot?auth=digest") | CREDENTIALS
    assert site_admin.patch(url, body, format="json").json()["has_credentials"]
    return url


@pytest.fixture
def try_out(installed, site_admin):
    return lambda **body: site_admin.post(
        f"{installed.api}/cameras/test/", body, format="json"
    ).json()


def test_credentials_are_in_no_response_and_not_readable_in_the_database(
    installed, site_admin, admin, saved, try_out
):
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM occupancy_camera")
        seen = [cursor.fetchall(), try_out(camera=installed.camera.pk)]
    seen += [client.get(saved).json() for client in (site_admin, admin)]
    assert seen[1]["ok"]
    assert PASSWORD not in repr(seen)
    assert USERNAME not in repr(seen)
    assert "127.0.0.1" not in repr(seen[-1])


def test_a_password_is_kept_through_edits_but_not_for_another_host(
    installed, site_admin, saved, web, try_out
):
    for body in ({"name": "New"}, {"username": USERNAME}, snapshot(f"{web.url}/mjpeg?auth=basic")):
        assert site_admin.patch(saved, body, format="json").status_code == 200
        assert try_out(camera=installed.camera.pk)["ok"]
    other = snapshot("http://other.test/")
    assert "again" in site_admin.patch(saved, other, format="json").json()["fields"]["password"]
    assert "again" in try_out(camera=installed.camera.pk, **other)["fields"]["password"]
    assert not site_admin.patch(saved, {"source": "push"}, format="json").json()["has_credentials"]


def test_a_new_secret_key_asks_for_the_password_again(installed, client_of, saved, settings):
    settings.SECRET_KEY = "another"
    client, url = client_of("site_admin"), f"{installed.api}/cameras/test/"
    result = client.post(url, {"camera": installed.camera.pk}, format="json").json()
    assert (result["step"], "secret key has changed" in result["detail"]) == ("sign-in", True)
    client.patch(saved, CREDENTIALS, format="json")
    assert client.post(url, {"camera": installed.camera.pk}, format="json").json()["ok"]


def test_only_a_site_administrator_sets_or_tries_an_address(installed, admin, saved, web):
    web.requests.clear()
    for body in (snapshot(web.url), {"config": {"url": web.url}}, {"password": "x"}):
        assert admin.patch(saved, body, format="json").status_code == 403
    for path in ("", "test/"):
        body = snapshot(web.url) | {"name": "New"}
        assert admin.post(f"{installed.api}/cameras/{path}", body, format="json").status_code == 403
    assert admin.patch(saved, {"interval_s": 5}, format="json").status_code == 200
    assert not web.requests


def test_a_test_names_the_step_that_failed_and_saves_nothing(try_out, web, tmp_path):
    urls = ["http://camera.test/", f"https://127.0.0.1:{web.server_port}/"]
    urls += [f"{web.url}/{path}" for path in ("snapshot?auth=basic", "gone", "junk", "snapshot")]
    steps = [try_out(**snapshot(url))["step"] for url in urls]
    assert steps == ["name", "connection", "sign-in", "path", "decoding", None]
    assert try_out(source="folder", config={"path": str(tmp_path / "gone")})["step"] == "path"
    assert Camera.objects.get().source == "push"


def test_a_saved_cameras_test_frame_is_masked(installed, admin, saved, try_out):
    set_masks(admin, installed, [CORNER])
    frame = try_out(camera=installed.camera.pk)["frame"]
    assert hides_the_corner(b64decode(frame.partition(",")[2]))


def test_odd_values_are_accepted_or_refused_clearly(installed, site_admin, saved, web):
    installed.show(lot.frame())
    view = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/"
    camera = snapshot(f"{web.url}/snapshot") | CREDENTIALS | {"tour_s": 5}
    for send, url, body in (
        (site_admin.patch, saved, camera),
        (site_admin.post, f"{installed.api}/cameras/test/", camera | {"camera": 1}),
        (site_admin.patch, view, {"masks": []}),
        (site_admin.post, f"{view}realignment/accept/", {"token": "", "move_outlines": True}),
    ):
        for odd in ODD:
            configs = (body | {"config": {name: odd}} for name in ("url", "verify_tls"))
            for sent in (odd, *(body | {field: odd} for field in body), *configs):
                response = send(url, sent, format="json")
                assert response.status_code in (200, 400, 409), sent


def test_a_failing_camera_is_asked_less_and_less_often_until_it_answers(installed, tmp_path):
    config = {"path": str(tmp_path / "frames")}
    camera = installed.add_camera("Folder", source="replay", config=config, interval_s=0.5)
    for pause_s in (1, 2, 4, 8, 16, 32, 60, 60):
        before = timezone.now()
        capture_frame(camera.pk)
        camera.refresh_from_db()
        assert before <= camera.next_capture_at - timedelta(seconds=pause_s) <= timezone.now()
    lot.write_files(tmp_path, {"frames/a.jpg": lot.frame()})
    capture_frame(camera.pk)
    camera.refresh_from_db()
    assert camera.next_capture_at <= timezone.now() + timedelta(seconds=0.5)
