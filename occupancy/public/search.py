"""Finds public lots near a point or in a box, with room of a kind."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q
from rest_framework import serializers

from occupancy.models import SlotKind
from occupancy.public.offers import Offer, offers_of, public_lots
from occupancy.vision.arrays import Array

EARTH_RADIUS_M = 6_371_009
DEFAULT_RADIUS_M, MAX_RADIUS_M = 5000, 500_000

# The ranges are in the patterns, so that the OpenAPI document states them.
_LATITUDE = r"-?(90(\.0+)?|[0-8]?[0-9](\.[0-9]+)?)"
_LONGITUDE = r"-?(180(\.0+)?|(1[0-7][0-9]|[0-9]?[0-9])(\.[0-9]+)?)"
_RANGES = "Latitudes are from -90 to 90, and longitudes from -180 to 180."


class Point(NamedTuple):
    latitude: float
    longitude: float


class Box(NamedTuple):
    """One whose west is greater than its east crosses the 180th meridian."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, centre: Point, radius_m: float) -> Box:
        reach = math.degrees(radius_m / EARTH_RADIUS_M)
        south, north = centre.latitude - reach, centre.latitude + reach
        if south <= -90 or north >= 90:
            return cls(-180, south, 180, north)
        sine = math.sin(math.radians(reach)) / math.cos(math.radians(centre.latitude))
        across = math.degrees(math.asin(min(sine, 1)))
        west, east = (_wrapped(centre.longitude + side * across) for side in (-1, 1))
        return cls(west, south, east, north)

    @property
    def centre(self) -> Point:
        width = self.east - self.west + 360 * (self.west > self.east)
        return Point((self.south + self.north) / 2, _wrapped(self.west + width / 2))

    def holds(self) -> Q:
        west, east = Q(listing__longitude__gte=self.west), Q(listing__longitude__lte=self.east)
        across = west | east if self.west > self.east else west & east
        return across & Q(listing__latitude__range=sorted((self.south, self.north)))


def _wrapped(longitude: float) -> float:
    return (longitude + 180) % 360 - 180


def distances_m(origin: Point, positions: Array) -> Array:
    """Along the globe, to each row's latitude and longitude."""
    (latitudes, longitudes), (latitude, longitude) = np.radians(positions).T, np.radians(origin)
    across = np.cos(latitude) * np.cos(latitudes) * np.sin((longitudes - longitude) / 2) ** 2
    haversine = np.sin((latitudes - latitude) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(haversine.clip(0, 1)))


def one_of(choices: list[str], **options: Any) -> serializers.ChoiceField:
    messages = {"invalid_choice": f"Give one of {', '.join(choices)}."}
    return serializers.ChoiceField(choices, required=False, error_messages=messages, **options)


class PageQuery(serializers.Serializer[Any]):
    page = serializers.IntegerField(required=False, min_value=1, help_text="From 1.")
    page_size = serializers.IntegerField(
        required=False, min_value=1, help_text="100 by default. More than 1,000 gives 1,000."
    )


class SearchQuery(PageQuery):
    near = serializers.RegexField(
        f"^{_LATITUDE}, ?{_LONGITUDE}$",
        required=False,
        help_text="Latitude,longitude in degrees. Gives the lots within `radius_m`, nearest first.",
        error_messages={"invalid": f"Give latitude,longitude, such as 48.853,2.349. {_RANGES}"},
    )
    radius_m = serializers.FloatField(
        required=False,
        min_value=1,
        max_value=MAX_RADIUS_M,
        help_text=f"Only with `near`. {DEFAULT_RADIUS_M} by default, or no limit with `bbox`.",
    )
    bbox = serializers.RegexField(
        f"^{_LONGITUDE},{_LATITUDE},{_LONGITUDE},{_LATITUDE}$",
        required=False,
        help_text="West,south,east,north. Gives the lots inside, nearest to `near` or its centre.",
        error_messages={"invalid": f"Give west,south,east,north, such as 2,48,3,49. {_RANGES}"},
    )
    kind = one_of(SlotKind.values, help_text="Only lots with free slots of this kind.")
    min_free = serializers.IntegerField(
        required=False, min_value=0, help_text="The fewest free slots: 1 with `kind`, otherwise 0."
    )
    height_m = serializers.FloatField(
        required=False,
        min_value=0,
        max_value=20,
        help_text="The vehicle's height. Leaves out lots with a lower limit.",
    )

    def validate_near(self, text: str) -> Point:
        return Point(*map(float, text.split(",")))

    def validate_bbox(self, text: str) -> Box:
        return Box(*map(float, text.split(",")))


@dataclass
class Found:
    keys: list[int]
    distances_m: dict[int, int]
    """By lot key. Empty when no place was given."""
    now: datetime
    read: dict[int, Offer] | None = None

    def offers(self, keys: list[int]) -> list[Offer]:
        return offers_of(keys, self.now) if self.read is None else [self.read[k] for k in keys]


def search(query: dict[str, Any], now: datetime, *, placed_only: bool = False) -> Found:
    """`query` has passed `SearchQuery`."""
    conditions = [Q(listing__latitude__isnull=False)] if placed_only else []
    if "height_m" in query:
        limit = Q(listing__height_limit_m__gte=query["height_m"])
        conditions.append(limit | Q(listing__height_limit_m=None))
    if "near" in query or "bbox" in query:
        distances = _nearest_first(query, conditions)
        found = Found(list(distances), distances, now)
    else:
        found = Found(list(public_lots().filter(*conditions).values_list("pk", flat=True)), {}, now)
    kind = query.get("kind")
    if min_free := query.get("min_free", 1 if kind else 0):
        found.read = {o.lot.pk: o for o in offers_of(found.keys, now) if o.free(kind) >= min_free}
        found.keys = list(found.read)
    return found


def _nearest_first(query: dict[str, Any], conditions: list[Q]) -> dict[int, int]:
    origin, radius_m = query.get("near") or query["bbox"].centre, math.inf
    boxes = [query["bbox"]] if "bbox" in query else []
    if "near" in query and ("radius_m" in query or not boxes):
        radius_m = query.get("radius_m", DEFAULT_RADIUS_M)
        boxes.append(Box.around(origin, radius_m))
    lots = public_lots().filter(*conditions, *(box.holds() for box in boxes)).order_by()
    columns = "pk", "listing__latitude", "listing__longitude"
    rows = np.array(list(lots.values_list(*columns)), dtype=np.float64).reshape(-1, 3)
    keys, distances = rows[:, 0].astype(int), distances_m(origin, rows[:, 1:])
    order = np.lexsort((keys, distances))[: np.count_nonzero(distances <= radius_m)]
    return dict(
        zip(keys[order].tolist(), distances[order].round().astype(int).tolist(), strict=True)
    )
