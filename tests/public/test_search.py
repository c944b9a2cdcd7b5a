import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.models import Listing, Lot
from occupancy.public.search import Box, Point, distances_m

PLACES = {"east": (48.85, 2.38), "far": (48.85, 2.6), "fiji": (-17, 179.99), "over": (-17, -179.98)}


@pytest.fixture
def found(public, client):
    for slug, (latitude, longitude) in PLACES.items():
        lot = Lot.objects.create(slug=slug, name=slug.title(), is_public=True)
        Listing.objects.create(lot=lot, latitude=latitude, longitude=longitude, height_limit_m=2)
    Lot.objects.create(slug="nowhere", name="Nowhere", is_public=True)
    public.lot.slots.filter(name__in=("A1", "A2")).update(kind="ev")

    def slugs(query):
        return " ".join(
            lot["slug"] for lot in client.get(f"/api/v1/lots/?{query}").json()["results"]
        )

    return slugs


def test_lots_are_found_by_place_and_room_nearest_first(found):
    for query, slugs in {
        "": "east far fiji main nowhere over",
        "near=48.85,2.379": "east main",
        "near=48.85, 2.379": "east main",
        "near=48.85,2.379&radius_m=2000": "east",
        "near=48.85,2.379&radius_m=50000": "east main far",
        "near=48.85,2.379&radius_m=50000&page_size=2&page=2": "far",
        "near=-17,-179.999": "fiji over",
        "near=90,0": "",
        "bbox=2.3,48,2.7,49": "far east main",
        "bbox=2.3,48,2.7,49&near=48,2": "main east far",
        "bbox=179,-18,-178,-16": "over fiji",
        "near=48.85,2.379&height_m=2.2": "main",
        "near=48.85,2.379&height_m=2": "east main",
        "near=48.85,2.379&min_free=7": "main",
        "min_free=8": "",
        "kind=ev": "main",
        "kind=ev&min_free=2": "",
        "kind=family": "",
    }.items():
        assert found(query) == slugs, query


def test_distances_are_along_the_globe(public, client):
    (lot,) = client.get("/api/v1/lots/?near=51.5,-0.12&radius_m=400000").json()["results"]
    assert lot["distance_m"] == pytest.approx(343_100, rel=0.002)  # London to Paris.


@pytest.mark.parametrize(
    "query", ["near=91,0", "near=nan,0", "bbox=1,2,3", "kind=van", "radius_m=nan", "page_size=0"]
)
def test_a_bad_query_names_its_field(db, client, query):
    body = client.get(f"/api/v1/lots/?{query}").json()
    assert (body["code"], list(body["fields"])) == ("invalid", [query.partition("=")[0]])


@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(1000, 500_000))
def test_the_box_around_a_circle_loses_nothing(latitude, longitude, radius_m):
    rng, centre = np.random.default_rng(0), Point(latitude, longitude)
    latitudes = (latitude + rng.uniform(-1, 1, 3000) * radius_m / 1e5).clip(-90, 90)
    longitudes = (longitude + rng.uniform(-1, 1, 3000) ** 7 * 180 + 180) % 360 - 180
    places = np.column_stack([latitudes, longitudes])
    inside, box = places[distances_m(centre, places) < radius_m - 1], Box.around(centre, radius_m)
    assert ((box.south <= inside[:, 0]) & (inside[:, 0] <= box.north)).all()
    east_of, west_of = inside[:, 1] >= box.west, inside[:, 1] <= box.east
    assert (east_of | west_of if box.west > box.east else east_of & west_of).all()
