"""The shapes of public answers, with examples, for the OpenAPI document.

The views build plain values, which is several times quicker. The tests hold them to these.
"""

from typing import Any

from drf_spectacular.utils import OpenApiExample, extend_schema_serializer
from rest_framework import serializers

from occupancy.models import SlotKind, State
from occupancy.public.lots import AvailabilitySerializer
from occupancy.schedules import ScheduleField

_AT, _UNTIL = "2027-01-04T09:02:13.069576Z", "2027-01-04T09:03:53.069576Z"
_COUNTS = {"total": 72, "free": 32, "occupied": 40, "unknown": 0, "closed": 0, "updated_at": _AT}
_AVAILABILITY = _COUNTS | {"by_kind": {"standard": _COUNTS}, "is_open": True, "valid_until": _UNTIL}
_POINT = {"type": "Point", "coordinates": [2.3553, 48.8809]}
_ONE_PAGE = {"count": 1, "next": None, "previous": None}
_URL, _URN = "https://parking.example/p/north/", "urn:ngsi-ld:OffStreetParking:north"
_LOT = {
    "slug": "north",
    "name": "North lot",
    "url": _URL,
    "latitude": 48.8809,
    "longitude": 2.3553,
    "address": "18 Rue de Dunkerque, Paris",
    "time_zone": "Europe/Paris",
    "opening_hours": [{"days": [0, 1, 2, 3, 4], "start": "07:00", "end": "22:00"}],
    "opens_at": None,
    "closes_at": "2027-01-04T21:00:00Z",
    "height_limit_m": 2.1,
    "price": "€2 an hour",
    "capacity": 90,
    "availability": _AVAILABILITY,
}
_FEATURE = {"type": "Feature", "id": "north", "geometry": _POINT, "properties": _LOT}


def _example(**value: Any) -> Any:
    return extend_schema_serializer(examples=[OpenApiExample("Example", value)])


def _moment(help_text: str) -> serializers.DateTimeField:
    return serializers.DateTimeField(allow_null=True, help_text=help_text)


def _updated_at() -> serializers.DateTimeField:
    return _moment("When the newest frame behind this arrived. Null when none is recent.")


class Shape(serializers.Serializer[Any]):
    pass


class PageShape(Shape):
    count = serializers.IntegerField()
    next = serializers.CharField(allow_null=True, help_text="The next page's address.")
    previous = serializers.CharField(allow_null=True)


@_example(**_AVAILABILITY)
class PublicAvailability(AvailabilitySerializer):
    is_open = serializers.BooleanField(help_text="While it is shut, every slot counts as closed.")
    valid_until = _moment("When evidence runs out, or it opens or shuts. Show nothing after it.")


@_example(**_LOT)
class PublicLot(Shape):
    slug = serializers.SlugField()
    name = serializers.CharField()
    url = serializers.CharField(help_text="Its page for drivers.")
    latitude = serializers.FloatField(allow_null=True)
    longitude = serializers.FloatField(allow_null=True)
    distance_m = serializers.IntegerField(required=False, help_text="With `near` or `bbox`.")
    address = serializers.CharField()
    time_zone = serializers.CharField()
    opening_hours = ScheduleField()
    opens_at = _moment("While it is shut: when it opens.")
    closes_at = _moment("While it is open: when it shuts.")
    height_limit_m = serializers.FloatField(allow_null=True)
    price = serializers.CharField(help_text="Plain text, empty unless entered.")
    capacity = serializers.IntegerField(
        allow_null=True, help_text="All its spaces. `availability.total` is the monitored ones."
    )
    availability = PublicAvailability()


@_example(**_ONE_PAGE, results=[_LOT | {"distance_m": 420}])
class PublicLotPage(PageShape):
    results = PublicLot(many=True)


@_example(updated_at=_AT, lots={"north": _AVAILABILITY})
class AllAvailability(Shape):
    updated_at = _updated_at()
    lots = serializers.DictField(child=PublicAvailability(), help_text="By slug.")


class PublicSlot(Shape):
    id = serializers.CharField(help_text="As on the plan and the socket. An admin may rename it.")
    kind = serializers.ChoiceField(SlotKind.choices)
    level = serializers.IntegerField(help_text="A level's key in the plan.")
    state = serializers.ChoiceField(State.choices)
    updated_at = _updated_at()


@_example(
    **_ONE_PAGE,
    updated_at=_AT,
    results=[{"id": "A1", "kind": "ev", "level": 1, "state": "free", "updated_at": _AT}],
)
class PublicSlotPage(PageShape):
    updated_at = _updated_at()
    results = PublicSlot(many=True)


class PublicOutline(Shape):
    id = serializers.CharField()
    outline = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="Corners, in metres right and down.",
    )


class PublicLevel(Shape):
    key = serializers.IntegerField()
    name = serializers.CharField()
    slots = PublicOutline(many=True)


@_example(
    updated_at=_AT,
    levels=[
        {
            "key": 1,
            "name": "Ground",
            "slots": [{"id": "A1", "outline": [[0, 0], [2.5, 0], [2.5, 5], [0, 5]]}],
        }
    ],
)
class PublicPlan(Shape):
    updated_at = _updated_at()
    levels = PublicLevel(many=True)


class ExpectedHour(Shape):
    at = serializers.DateTimeField()
    is_open = serializers.BooleanField(help_text="When it is shut, the three counts are 0.")
    free = serializers.IntegerField()
    low = serializers.IntegerField(help_text="From here to `high`, four times in five.")
    high = serializers.IntegerField()


@_example(
    updated_at=_AT,
    has_enough_history=True,
    hours=[{"at": "2027-01-04T10:00:00Z", "is_open": True, "free": 24, "low": 17, "high": 30}],
)
class PublicForecast(Shape):
    updated_at = _updated_at()
    has_enough_history = serializers.BooleanField(help_text="If not, `hours` is empty.")
    hours = ExpectedHour(many=True)


class GeoPoint(Shape):
    type = serializers.RegexField("^Point$")
    coordinates = serializers.ListField(
        child=serializers.FloatField(), help_text="Longitude, then latitude."
    )


class GeoFeature(Shape):
    type = serializers.RegexField("^Feature$")
    id = serializers.SlugField()
    geometry = GeoPoint()
    properties = PublicLot()


@_example(**_ONE_PAGE, type="FeatureCollection", features=[_FEATURE])
class GeoFeatureCollection(PageShape):
    type = serializers.RegexField("^FeatureCollection$")
    features = GeoFeature(many=True)


class ParkApiLot(Shape):
    id = serializers.SlugField()
    name = serializers.CharField()
    state = serializers.ChoiceField(["open", "closed", "nodata"])
    total = serializers.IntegerField(help_text="The capacity, or else the monitored slots.")
    free = serializers.IntegerField(required=False, help_text="Left out with `nodata`.")
    address = serializers.CharField(allow_null=True)
    coords = serializers.DictField(child=serializers.FloatField(), allow_null=True)
    forecast = serializers.BooleanField()
    opening_hours = serializers.CharField()
    url = serializers.CharField()
    monitored = serializers.IntegerField()
    unknown = serializers.IntegerField(help_text="Of the monitored slots.")
    updated_at = _updated_at()


@_example(
    last_downloaded="2027-01-04T09:02:13Z",
    last_updated="2027-01-04T09:02:13Z",
    lots=[
        {"id": "north", "name": "North lot", "state": "open", "total": 90, "free": 32}
        | {"address": None, "coords": {"lat": 48.8809, "lng": 2.3553}, "forecast": False}
        | {"opening_hours": "24/7", "url": _URL, "monitored": 72, "unknown": 0, "updated_at": _AT}
    ],
)
class ParkApiCity(Shape):
    last_downloaded = serializers.DateTimeField()
    last_updated = serializers.DateTimeField()
    lots = ParkApiLot(many=True)


class FiwareEntity(Shape):
    id = serializers.CharField()
    type = serializers.CharField()
    name = serializers.CharField()
    location = GeoPoint()


@_example(
    **_ONE_PAGE,
    results=[
        {"id": _URN, "type": "OffStreetParking", "name": "North lot", "location": _POINT}
        | {"status": ["open", "spacesAvailable"], "observationDateTime": _AT}
        | {"totalSpotNumber": 90, "availableSpotNumber": 32}
    ],
)
class FiwareParkingPage(PageShape):
    results = FiwareEntity(many=True, help_text="Smart Data Models' OffStreetParking.")


@_example(
    **_ONE_PAGE,
    results=[
        {"id": "urn:ngsi-ld:ParkingSpot:north:1", "type": "ParkingSpot", "name": "A1"}
        | {"location": _POINT, "status": "free", "category": ["offStreet"]}
        | {"refParkingSite": _URN, "timeInstant": _AT}
    ],
)
class FiwareSpotPage(PageShape):
    results = FiwareEntity(many=True, help_text="Smart Data Models' ParkingSpot.")
