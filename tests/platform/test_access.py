"""What other tests borrow, and tokens. Who may do what is walked in tests/access."""

from rest_framework.test import APIClient

from occupancy.editor.arranging import set_underlay
from occupancy.models import ApiToken
from tests.support import lot

FOLDER = {"name": "New", "source": "folder", "config": {"path": "/srv/frames"}}
# Requests that succeed in this order: method, path below the lot, body, and the least role.
RULES = [
    ("get", "slots/", None, "viewer"),
    ("patch", "slots/{slot}/", {"is_closed": True}, "manager"),
    *(
        ("post", f"alerts/{{alert}}/{verb}/", None, "manager")
        for verb in ("acknowledge", "dismiss", "restore")
    ),
    ("patch", "parking-settings/", {"grace_s": 5}, "admin"),
    ("put", "viewpoints/{viewpoint}/calibration/", {}, "admin"),
    ("patch", "viewpoints/{viewpoint}/drawing/", {"base": {}, "draft": {}}, "admin"),
    ("post", "viewpoints/{viewpoint}/preview/", {}, "admin"),
    ("post", "viewpoints/{viewpoint}/proposals/", None, "admin"),
    ("patch", "levels/{level}/plan/", {}, "admin"),
    ("delete", "levels/{level}/underlay/", None, "admin"),
    ("patch", "slots/{slot}/", {"id": "Renamed"}, "admin"),
    ("delete", "slots/{slot}/", None, "admin"),
    ("patch", "", {"is_public": True}, "admin"),
    ("post", "levels/", {"name": "Roof"}, "admin"),
    ("post", "cameras/", {"name": "New"}, "admin"),
    ("post", "cameras/{camera}/token/", None, "admin"),
    ("put", "viewpoints/{viewpoint}/layout/", {"slots": []}, "admin"),
    ("post", "runs/", None, "admin"),
    ("post", "cameras/", FOLDER, "site_admin"),
    ("patch", "cameras/{camera}/", FOLDER, "site_admin"),
    ("delete", "", None, "site_admin"),
]


def keys_in(installed):
    installed.show(lot.frame())
    frame = installed.lot.training_frames.get()
    level, picture = installed.lot.first_level(), frame.storage_key
    set_underlay(level, lot.frame())
    alert = installed.lot.alerts.create(
        kind="outside", opened_at=installed.start, picture_key=picture
    )
    return {
        "alert": alert.pk,
        "level": level.pk,
        "slot": installed.slot("A1").pk,
        "camera": installed.camera.pk,
        "viewpoint": installed.viewpoint.pk,
        "frame": frame.pk,
        "label": frame.labels.first().pk,
    }


def test_a_token_is_shown_once_stored_as_a_digest_and_revocable(installed, client_of):
    viewer = client_of("viewer")
    made = viewer.post("/api/v1/manage/tokens/", {"name": "script"}, format="json").json()
    assert made["token"] not in str(ApiToken.objects.values().get())
    assert "token" not in viewer.get("/api/v1/manage/tokens/").json()["results"][0]
    program = APIClient(headers={"Authorization": f"Bearer {made['token']}"})
    assert program.get(f"{installed.api}/slots/").status_code == 200
    assert client_of("admin").delete(f"/api/v1/manage/tokens/{made['key']}/").status_code == 404
    viewer.delete(f"/api/v1/manage/tokens/{made['key']}/")
    assert program.get(f"{installed.api}/slots/").status_code == 401
