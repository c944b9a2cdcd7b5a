import pytest
from rest_framework.test import APIClient

from occupancy.editor.arranging import set_underlay
from occupancy.models import ApiToken
from occupancy.pages import first_admin_path
from tests.support import lot
from tests.support.platform import Installed

EVERYONE = ["anonymous", "outsider", "viewer", "manager", "admin", "site_admin"]
FOLDER = {"name": "New", "source": "folder", "config": {"path": "/srv/frames"}}
# Method, path below the lot, body, and the least that may do it.
RULES = [
    *(
        ("get", path, None, "viewer")
        for path in ("", "map/", "levels/", "slots/", "cameras/", "viewpoints/")
    ),
    ("get", "slots/{slot}/crop/", None, "viewer"),
    ("get", "slots/{slot}/changes/", None, "viewer"),
    ("get", "viewpoints/{viewpoint}/frame/", None, "viewer"),
    ("get", "viewpoints/{viewpoint}/layout/", None, "viewer"),
    ("get", "viewpoints/{viewpoint}/layout/export/", None, "viewer"),
    *(("get", path, None, "viewer") for path in ("alerts/", "vehicles/", "parking-settings/")),
    ("get", "alerts/{alert}/picture/", None, "viewer"),
    ("get", "levels/{level}/underlay/", None, "viewer"),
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
    *(
        ("get", path, None, "admin")
        for path in ("members/", "labels/", "imports/", "runs/", "models/")
    ),
    ("get", "labels/{label}/crop/", None, "admin"),
    ("get", "labels/export/", None, "admin"),
    ("get", "training-frames/{frame}/image/", None, "admin"),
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


@pytest.mark.parametrize(("method", "path", "body", "least"), RULES)
def test_each_action_needs_its_role(installed, client_of, method, path, body, least):
    installed.lot.is_public = True
    installed.lot.save()
    url = f"{installed.api}/{path.format(**keys_in(installed))}"
    refusals = {"anonymous": 401, "outsider": 404}
    for who in EVERYONE[: EVERYONE.index(least)]:
        assert getattr(client_of(who), method)(
            url, body, format="json"
        ).status_code == refusals.get(who, 403)
    assert getattr(client_of(least), method)(url, body, format="json").status_code < 300


def test_an_admin_cannot_reach_another_lots_things_through_their_own(installed, admin):
    other = Installed("other")
    keys = keys_in(other)
    for method, path, body, _ in RULES:
        if "{" in path:
            assert (
                getattr(admin, method)(
                    f"{installed.api}/{path.format(**keys)}", body, format="json"
                ).status_code
                == 404
            )
    assert (
        admin.post(
            f"{installed.api}/viewpoints/", {"camera": keys["camera"]}, format="json"
        ).status_code
        == 400
    )
    moved = {"level": other.lot.first_level().pk}
    assert (
        admin.patch(
            f"{installed.api}/slots/{installed.slot('A1').pk}/", moved, format="json"
        ).status_code
        == 400
    )
    assert [each["slug"] for each in admin.get("/api/v1/manage/lots/").json()["results"]] == [
        "main"
    ]


def test_only_site_administrators_make_lots_and_accounts(client_of):
    for path, body in (
        ("lots", {"slug": "new", "name": "New"}),
        ("users", {"username": "kim", "password": "three word phrase"}),
    ):
        statuses = [
            client_of(who).post(f"/api/v1/manage/{path}/", body, format="json").status_code
            for who in ("admin", "site_admin")
        ]
        assert statuses == [403, 201]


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


def test_a_browser_session_cannot_write_without_its_csrf_token(installed, admin):
    admin.handler.enforce_csrf_checks = True
    assert admin.patch(f"{installed.api}/", {"is_public": True}, format="json").status_code == 403


def test_the_first_administrator_needs_the_secret_link_and_it_works_once(installed, client):
    form = {"username": "first", "password1": "three word phrase", "password2": "three word phrase"}
    link = first_admin_path()
    assert client.post("/accounts/setup/guess/", form).url == "/accounts/login/"
    assert link not in client.get("/accounts/login/").text
    assert client.post(link, form).url == "/"
    assert client.post(link, form | {"username": "second"}).url == "/accounts/login/"
