import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from occupancy.availability import counts, live_slots
from occupancy.history.forecast import Expectation
from occupancy.models import Listing, Lot, Viewpoint
from occupancy.public import tallies, views
from occupancy.public.hours import opening
from occupancy.schedules import is_active, next_change
from tests.public.conftest import hours_from_now
from tests.public.test_schedules import periods
from tests.support import lot

MAIN = "/api/v1/lots/main"
OF_LOT = [f"{MAIN}/{end}" for end in ("", "availability/", "slots/", "plan/", "forecast/")]
OF_LOT += ["/api/v1/feeds/fiware/main/", "/p/main/", "/p/main/sign/"]
OF_ALL = ["/api/v1/lots/", "/api/v1/lots/?near=48.85,2.35", "/api/v1/availability/"]
OF_ALL += [f"/api/v1/feeds/{name}/" for name in ("geojson", "parkapi", "fiware")]


def test_an_admin_enters_the_listing_and_the_api_returns_it(public, admin, client, client_of):
    listing = {
        "latitude": -33.86,
        "longitude": 151.2,
        "address": "1 <b>Quay</b>",
        "opening_hours": hours_from_now(-1, 1),
        "height_limit_m": 2.1,
        "price": "$4",
        "capacity": 20,
    }
    url = f"{public.api}/listing/"
    for who, status in {"anonymous": 401, "outsider": 404, "manager": 403, "admin": 200}.items():
        assert client_of(who).patch(url, listing, format="json").status_code == status
    for bad in ({"latitude": None}, {"longitude": 181}, {"latitude": "nan"}, {"capacity": 0}, []):
        assert admin.patch(url, bad, format="json").json()["code"] == "invalid"
    assert client_of("viewer").get(url).json() == listing
    body = client.get(f"{MAIN}/").json()
    assert body.items() >= listing.items()
    assert (body["availability"]["total"], body["availability"]["free"]) == (12, 7)
    assert (body["opens_at"], body["closes_at"][11:16]) == (
        None,
        listing["opening_hours"][0]["end"],
    )


def test_a_private_lot_is_in_no_answer(public, client):
    assert all("main" in client.get(url).text for url in OF_ALL)
    assert {client.get(url).status_code for url in OF_LOT} == {200}
    Lot.objects.update(is_public=False)
    assert not any("main" in client.get(url).text for url in OF_ALL)
    assert {client.get(url).status_code for url in OF_LOT} == {404}


def test_no_answer_names_a_camera_or_a_picture_and_only_the_sign_may_be_framed(public, client):
    public.lot.levels.update(underlay_key="underlay.png", underlay_box=[0, 0, 9, 9])
    for url in OF_LOT + OF_ALL:
        response = client.get(url)
        assert not any(word in response.text for word in ("Gate", "camera", "underlay", "alert"))
        is_sign = url.endswith("/sign/")
        assert ("X-Frame-Options" in response) != is_sign
        assert ("frame-ancestors" in response["Content-Security-Policy"]) != is_sign


def test_a_shut_lot_is_free_in_no_answer_but_its_members_see_its_states(public, client, admin):
    Listing.objects.update(opening_hours=hours_from_now(2, 3))
    for url in OF_LOT + OF_ALL:
        text = client.get(url).text.replace('"free":0', "").replace('SpotNumber":0', "")
        assert '"free"' not in text
        assert "availableSpotNumber" not in text
    body = client.get(f"{MAIN}/").json()
    assert (body["availability"]["closed"], body["availability"]["is_open"]) == (12, False)
    assert body["opens_at"]
    assert client.get("/api/v1/lots/?min_free=1").json()["count"] == 0
    assert admin.get(f"{public.api}/").json()["availability"]["free"] == 7


def test_lists_follow_frames_edits_and_silence_without_rereading_slots(public, admin, client):
    def listed():
        with CaptureQueriesContext(connection) as queries:
            counts = client.get("/api/v1/availability/").json()["lots"]["main"]
        reread = any("occupancy_slot" in query["sql"] for query in queries)
        assert counts == client.get(f"{MAIN}/availability/").json()
        return counts["free"], counts["unknown"], reread

    assert listed() == (7, 0, True)
    public.show(lot.frame(), seconds=1)
    assert listed() == (7, 0, False)
    admin.patch(f"{public.api}/slots/{public.slot('A2').pk}/", {"kind": "ev"}, format="json")
    second = public.add_camera("Second", {"slots": lot.layout()["slots"][1:2]})
    public.show(lot.frame(), seconds=2, camera=second)
    assert listed() == (7, 0, True)
    # No worker expires it.
    Viewpoint.objects.filter(pk=public.viewpoint.pk).update(fresh_until=public.at(-1))
    assert listed() == (1, 11, True)
    assert listed() == (1, 11, False)


def test_grouped_counts_agree_with_each_slots_state_whichever_cameras_are_silent(public, admin):
    for name, change in {"A2": {"kind": "ev"}, "A5": {"is_closed": True}}.items():
        admin.patch(f"{public.api}/slots/{public.slot(name).pk}/", change, format="json")
    admin.post(f"{public.api}/slots/", {"id": "Unseen", "kind": "family"}, format="json")
    second = public.add_camera("Second", {"slots": lot.layout()["slots"][1:4]})
    public.show(lot.frame(), seconds=2, camera=second)
    for silent in (None, public.camera, second):
        Viewpoint.objects.filter(camera=silent).update(fresh_until=public.at(-1))
        slots = live_slots(public.lot.pk, now := timezone.now())
        kinds = {slot.kind for slot in slots}
        by_kind = {kind: counts(slot for slot in slots if slot.kind == kind) for kind in kinds}
        (tally,) = tallies.tallies_of([public.lot.pk], now).values()
        assert tally.availability() == counts(slots) | {"by_kind": by_kind}
    assert (counts(slots)["unknown"], counts(slots)["closed"]) == (12, 1)


def test_slots_are_paged_and_filtered_and_the_plan_places_them(public, client):
    free = client.get(f"{MAIN}/slots/?state=free&page_size=5").json()
    rest = client.get(free["next"]).json()
    names = {slot["id"] for slot in free["results"] + rest["results"]}
    assert (names, rest["next"]) == (set(lot.NAMES) - set(lot.SOME), None)
    assert datetime.fromisoformat(free["updated_at"]) == public.start
    (level,) = client.get(f"{MAIN}/plan/").json()["levels"]
    assert [slot["id"] for slot in level["slots"]] == lot.NAMES
    assert level["key"] == free["results"][0]["level"]


def test_the_forecast_says_when_history_is_short(public, client):
    body = client.get(f"{MAIN}/forecast/").json()
    assert (body["has_enough_history"], body["hours"]) == (False, [])
    assert "hours" in client.get(f"{MAIN}/forecast/?hours=25").json()["fields"]


def test_the_forecast_offers_nothing_in_shut_hours(public, client, monkeypatch):
    def same_as_now(lot, now, free_now, hours):
        return [Expectation(now + timedelta(hours=h + 1), free_now, 1, 9) for h in range(hours)]

    monkeypatch.setattr(views, "expected_free", same_as_now)
    Listing.objects.update(opening_hours=hours_from_now(1.5, 2.5))
    hours = client.get(f"{MAIN}/forecast/?hours=3").json()["hours"]
    assert [(h["is_open"], h["free"], h["high"]) for h in hours] == [
        (False, 0, 0),
        (True, 7, 9),
        (False, 0, 0),
    ]


@given(st.lists(periods, max_size=3), st.integers(-200, 200))
def test_remembered_opening_hours_agree_with_the_schedule(schedule, quarters):
    now = datetime(2027, 3, 28, tzinfo=UTC) + timedelta(minutes=15 * quarters)
    local = now.astimezone(ZoneInfo("Europe/Berlin"))
    expected = is_active(schedule, local), next_change(schedule, local)
    assert opening(json.dumps(schedule), "Europe/Berlin", now) == expected


@pytest.mark.parametrize("who", ["admin", "site_admin"])
def test_only_site_administrators_manage_apps_keys(client_of, who):
    made = client_of(who).post("/api/v1/manage/apps/", {"name": "App"}, format="json")
    listed = client_of(who).get("/api/v1/manage/apps/")
    if who == "admin":
        assert (made.status_code, listed.status_code) == (403, 403)
    else:
        assert made.json()["token"] not in listed.text
