import io
from datetime import timedelta

import pytest
from django.core.management import call_command

from occupancy.models import Slot, Viewpoint
from occupancy.pipeline.analysis import analyse_frame
from occupancy.public import tallies
from tests.support import lot

AVAILABILITY = "/api/v1/lots/main/availability/"


@pytest.fixture
def public(installed):
    tallies.forget()
    installed.lot.is_public = True
    installed.lot.save()
    installed.show(lot.frame())
    return installed


@pytest.fixture
def push(installed, admin, client):
    token = admin.post(f"{installed.api}/cameras/{installed.camera.pk}/token/").json()["token"]
    headers = {"Authorization": f"Bearer {token}"}
    return lambda body, **options: client.post(
        "/api/v1/frames/", body, **({"headers": headers} | options)
    )


def counts(body):
    return [body[name] for name in ("total", "free", "occupied", "unknown", "closed")]


def test_a_lot_is_private_until_published(installed, client):
    assert client.get("/api/v1/lots/").json()["results"] == []
    assert client.get(AVAILABILITY).json() == {
        "detail": "There is no such public lot.",
        "code": "not_found",
    }


def test_availability_counts_by_kind_and_is_open_to_other_sites(public, admin, client):
    admin.patch(f"{public.api}/slots/{public.slot('A2').pk}/", {"kind": "ev"}, format="json")
    admin.patch(f"{public.api}/slots/{public.slot('A5').pk}/", {"is_closed": True}, format="json")
    admin.post(f"{public.api}/slots/", {"id": "Unseen"}, format="json")
    response = client.get(AVAILABILITY, headers={"Origin": "https://app.example"})
    assert response["Access-Control-Allow-Origin"] == "*"
    assert counts(response.json()) == [13, 6, 5, 1, 1]
    assert counts(response.json()["by_kind"]["ev"]) == [1, 1, 0, 0, 0]
    (listed,) = client.get("/api/v1/lots/").json()["results"]
    assert (listed["slug"], listed["name"]) == ("main", "Main")
    assert listed["availability"] == response.json()
    assert "Access-Control-Allow-Origin" not in admin.get(
        f"{public.api}/", headers={"Origin": "https://app.example"}
    )


def test_availability_is_unknown_once_its_evidence_is_old(public, client):
    Viewpoint.objects.update(fresh_until=public.start - timedelta(seconds=1))
    body = client.get(AVAILABILITY).json()
    assert (counts(body), body["updated_at"]) == ([12, 0, 0, 12, 0], None)


@pytest.mark.parametrize("as_form", [False, True])
def test_a_pushed_frame_sets_the_states(installed, push, as_form):
    response = (
        push({"image": io.BytesIO(lot.frame())})
        if as_form
        else push(lot.frame(), content_type="image/jpeg")
    )
    assert response.status_code == 202
    analyse_frame(installed.viewpoint.pk)
    assert installed.states() == lot.states()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (lambda: lot.frame()[:9000], 400, "corrupt"),
        (lambda: b"hello", 400, "not a JPEG"),
        (lambda: bytes(33 << 20), 413, "32 MB"),
    ],
)
def test_a_bad_push_is_refused_and_shown_on_its_camera(installed, admin, push, body, status, cause):
    response = push(body(), content_type="image/jpeg")
    (camera,) = admin.get(f"{installed.api}/cameras/").json()["results"]
    assert (response.status_code, camera["status"]) == (status, "faulty")
    assert cause in response.json()["detail"]
    assert cause in camera["fault"]


def test_a_push_needs_the_cameras_current_token(installed, admin, push):
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer pwc_guess"}):
        assert push(lot.frame(), content_type="image/jpeg", headers=headers).status_code == 401
    admin.post(f"{installed.api}/cameras/{installed.camera.pk}/token/")
    assert push(lot.frame(), content_type="image/jpeg").status_code == 401


def test_a_renamed_slot_keeps_its_history_and_an_archived_one_frees_its_name(public, admin):
    first, second = (f"{public.api}/slots/{public.slot(name).pk}/" for name in ("A1", "A2"))
    assert "has this name" in admin.patch(first, {"id": "A2"}, format="json").json()["fields"]["id"]
    admin.delete(second)
    assert admin.patch(first, {"id": "A2"}, format="json").json()["status"]["state"] == "occupied"
    assert [change["state"] for change in admin.get(f"{first}changes/").json()["results"]] == [
        "occupied"
    ]
    assert (len(public.states()), Slot.objects.count()) == (11, 12)


@pytest.mark.parametrize(("method", "body"), [("delete", None), ("patch", {"is_enabled": False})])
def test_slots_become_unknown_when_their_camera_goes(public, admin, method, body):
    getattr(admin, method)(f"{public.api}/cameras/{public.camera.pk}/", body, format="json")
    assert set(public.states().values()) == {"unknown"}
    assert public.history("A2")[-1] == ("unknown", "edit")


def test_a_layout_round_trips_and_a_bad_one_changes_nothing(installed, admin):
    url = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/layout/"
    layout = lot.layout() | {"slot_width_m": 2.7, "no_parking": [[[0, 0], [0.1, 0], [0, 0.1]]]}
    assert admin.put(url, layout, format="json").json() == layout
    refused = admin.put(url, {"slots": [{"id": "A1", "polygon": [[0, 0]]}]}, format="json")
    assert (refused.status_code, admin.get(url).json()) == (400, layout)
    assert (
        admin.put(url, "[" * 5000, content_type="application/json").json()["code"] == "parse_error"
    )


def test_the_map_has_a_plan_and_counts_for_each_level(public, admin):
    roof = admin.post(
        f"{public.api}/levels/", {"name": "Roof", "position": 1}, format="json"
    ).json()["key"]
    place = [[0, 0], [2.5, 0], [2.5, 5], [0, 5]]
    admin.patch(
        f"{public.api}/slots/{public.slot('A2').pk}/",
        {"level": roof, "plan_outline": place},
        format="json",
    )
    body = admin.get(f"{public.api}/map/").json()
    assert [counts(level) for level in body["levels"]] == [[11, 6, 5, 0, 0], [1, 1, 0, 0, 0]]
    outlines = {slot["id"]: slot["outline"] for slot in body["slots"]}
    assert outlines["A2"] == place
    assert outlines["A1"][0][0] < outlines["A3"][0][0] < outlines["A6"][0][0] < 20


def test_the_schema_is_valid_and_the_migrations_are_complete(installed, client):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    call_command("makemigrations", "--check", "--dry-run")
    assert "/api/v1/lots/{slug}/availability/" in client.get("/api/schema/").text
    assert "cdn" not in client.get("/api/docs/").text
