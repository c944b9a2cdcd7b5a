from ipaddress import ip_network

import pytest
from rest_framework.test import APIClient

from tests.desk.conftest import frame
from tests.platform.test_access import RULES, keys_in

SECRET = "hunter2hunter2"


@pytest.fixture
def log(installed, admin):
    def read(search=""):
        entries = admin.get(f"{installed.api}/activity/", {"search": search}).json()["results"]
        return entries[::-1]

    return read


def test_changes_are_told_in_words_and_refusals_not_at_all(
    installed, admin, correct, log, client_of
):
    installed.show(frame())
    member = client_of("viewer") and installed.lot.memberships.get(user__username="viewer").pk
    for method, path, body in (
        ("patch", "", {"name": "Main", "is_public": True, "debounce_s": 5}),
        ("patch", "", {"debounce_s": -1}),
        ("post", "levels/", {"name": "Roof"}),
        ("patch", f"slots/{installed.slot('A2').pk}/", {"kind": "ev"}),
        ("post", "slots/close/", {"slots": ["B1", "B2"], "until": None}),
        ("patch", "parking-settings/", {"grace_s": 5}),
        ("post", f"viewpoints/{installed.viewpoint.pk}/preview/", {}),
        ("patch", f"members/{member}/", {"role": "manager"}),
        ("delete", f"members/{member}/", None),
    ):
        getattr(admin, method)(f"{installed.api}/{path}", body, format="json")
    correct("A1", "free")
    assert [entry["summary"] for entry in log()] == [
        "Changed lot “Main”: public from no to yes, seconds before a change counts from 10 to 5",
        "Added level “Roof”",
        "Changed slot “A2”: kind from “Standard” to “EV”",
        "Closed slots B1, B2",
        "Changed parking settings: seconds before an alert 5",
        "Changed member “viewer” (viewer): role from “viewer” to “manager”",
        "Removed member “viewer” (manager)",
        "Corrected slot A1 to free",
    ]
    assert [entry["username"] for entry in log("corrected")] == ["manager"]


def test_every_write_is_recorded(installed, client_of, log):
    client, keys = client_of("site_admin"), keys_in(installed)
    for method, path, body, _ in RULES:
        is_write = method != "get" and not path.endswith(("preview/", "proposals/"))
        if (method, path) != ("delete", ""):
            before = sum(entry["times"] for entry in log())
            getattr(client, method)(f"{installed.api}/{path.format(**keys)}", body, format="json")
            assert sum(entry["times"] for entry in log()) == before + is_write, path


def test_no_secret_is_recorded(installed, client_of, log):
    client, camera = client_of("site_admin"), f"{installed.api}/cameras/{installed.camera.pk}/"
    token = client.post(f"{camera}token/").json()["token"]
    link = client.post(f"{installed.api}/invitations/", {"role": "viewer"}, format="json").json()
    config = {"url": f"http://camera.example.org/still?key={SECRET}"}
    body = {"source": "snapshot", "config": config, "username": "u", "password": SECRET, SECRET: 1}
    assert client.patch(camera, body, format="json").status_code == 200
    assert "connection settings, credentials" in log()[-1]["summary"]
    assert not any(secret in str(log()) for secret in (SECRET, token, link["link"].split("/")[-2]))


def test_a_webhooks_address_and_secret_stay_out(installed, admin, log, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    hooks, address = f"{installed.api}/webhooks/", f"http://127.0.0.1:9/{SECRET}"
    key = admin.post(hooks, {"url": address}, format="json").json()["key"]
    admin.patch(f"{hooks}{key}/", {"url": f"{address}2", "is_enabled": False}, format="json")
    admin.post(f"{hooks}{key}/secret/")
    assert [entry["summary"] for entry in log()] == [
        f"Added webhook {key}",
        f"Changed webhook {key}: url, enabled from yes to no",
        f"Made a new secret for webhook {key}",
    ]


def test_a_tokens_writes_are_named_and_repeats_share_a_line(installed, admin, log):
    token = admin.post("/api/v1/manage/tokens/", {"name": "script"}, format="json").json()["token"]
    program = APIClient(headers={"Authorization": f"Bearer {token}"})
    for client in (program, program, admin):
        client.post(f"{installed.api}/slots/reopen/", {"slots": ["A1"]}, format="json")
    assert [(entry["token_name"], entry["times"]) for entry in log()] == [("script", 2), ("", 1)]
