import json

import pytest
from jsonschema import Draft202012Validator, FormatChecker
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from occupancy import editing
from occupancy.models import Listing, Lot, Viewpoint
from tests.public.conftest import hours_from_now
from tests.support import lot
from tests.support.needs import real_data


@pytest.fixture(scope="module")
def validate():
    folder = real_data("../schemas")
    schemas = {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}
    common = schemas["fiware-common"]
    registry = Registry().with_resource(common["$id"], DRAFT202012.create_resource(common))
    return lambda name, document: Draft202012Validator(
        schemas[name], registry=registry, format_checker=FormatChecker()
    ).validate(document)


def close_free_slots(public):
    with editing.editing(public.lot.pk):
        public.lot.slots.exclude(name__in=lot.SOME).update(is_closed=True)


def close_all(public):
    with editing.editing(public.lot.pk):
        public.lot.slots.update(is_closed=True)


def add_unseen(public):
    public.lot.slots.create(name="Unseen", level=public.lot.first_level())


def enlarge(public):
    Listing.objects.update(capacity=30, address="1 Quay", price="€2", height_limit_m=2)


def shut(public):
    Listing.objects.update(opening_hours=hours_from_now(2, 3))


def silence(public):
    Viewpoint.objects.update(fresh_until=public.at(-1))


@pytest.mark.parametrize(
    ("steps", "state", "free", "total", "status", "occupied"),
    [
        ([], "open", 7, 12, ["open", "spacesAvailable"], 5),
        ([add_unseen], "open", 7, 13, ["open", "spacesAvailable"], None),
        ([enlarge], "open", 7, 30, ["open", "spacesAvailable"], None),
        ([close_free_slots], "open", 0, 12, ["open", "full"], 5),
        ([close_free_slots, add_unseen], "nodata", None, 13, ["open"], None),
        ([close_free_slots, enlarge], "nodata", None, 30, ["open"], None),
        ([silence], "nodata", None, 12, ["open"], None),
        ([shut, enlarge], "closed", 0, 30, ["closed"], None),
        ([close_all], "closed", 0, 12, ["closed"], 0),
    ],
)
def test_feeds_are_valid_and_claim_only_what_is_known(
    public, client, validate, steps, state, free, total, status, occupied
):
    for step in steps:
        step(public)
    city = client.get("/api/v1/feeds/parkapi/").json()
    validate("parkapi-v1-city", city)
    (entry,) = city["lots"]
    assert (entry["state"], entry.get("free"), entry["total"]) == (state, free, total)

    (parking,) = client.get("/api/v1/feeds/fiware/").json()["results"]
    validate("fiware-off-street-parking", parking)
    numbers = [parking.get(f"{name}SpotNumber") for name in ("available", "total", "occupied")]
    assert (parking["status"], numbers) == (status, [free, total, occupied])
    spots = client.get("/api/v1/feeds/fiware/main/").json()["results"]
    for spot in spots:
        validate("fiware-parking-spot", spot)
    assert sum(spot["status"] == "free" for spot in spots) == (free or 0)
    assert {spot["refParkingSite"] for spot in spots} == {parking["id"]}


def test_a_lot_without_a_position_is_only_in_parkapi(public, client, validate):
    Lot.objects.create(slug="bare", name="Bare", is_public=True)
    city = client.get("/api/v1/feeds/parkapi/").json()
    validate("parkapi-v1-city", city)
    assert [(each["id"], each["state"]) for each in city["lots"]] == [
        ("bare", "nodata"),
        ("main", "open"),
    ]
    assert client.get("/api/v1/feeds/fiware/").json()["count"] == 1
    assert "position" in client.get("/api/v1/feeds/fiware/bare/").json()["detail"]
    response = client.get("/api/v1/feeds/geojson/")
    (feature,) = response.json()["features"]
    assert response["Content-Type"] == "application/geo+json"
    assert feature["geometry"] == {"type": "Point", "coordinates": [2.35, 48.85]}
    assert feature["properties"] == client.get("/api/v1/lots/main/").json()
