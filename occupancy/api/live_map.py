"""The document that the dashboard draws a lot from."""

from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from occupancy.availability import LiveSlot, counts, live_slots
from occupancy.models import Level, Lot, SlotKind, State, Viewpoint
from occupancy.plan import SIZE_BEFORE_ANY_FRAME, LotPlan
from occupancy.public.lots import CountsSerializer

_CORNERS = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}


@extend_schema_field(_CORNERS)
class CornersField(serializers.JSONField):
    pass


class UnderlaySerializer(serializers.Serializer[Any]):
    version = serializers.CharField(help_text="Changes with the picture.")
    box = serializers.ListField(
        child=serializers.FloatField(), help_text="Left, top, width and height, in metres."
    )


class MapLevelSerializer(CountsSerializer):
    key = serializers.IntegerField()
    name = serializers.CharField()
    underlay = UnderlaySerializer(allow_null=True)


class MapSlotSerializer(serializers.Serializer[Any]):
    key = serializers.IntegerField()
    id = serializers.CharField()
    kind = serializers.ChoiceField(SlotKind.choices)
    level = serializers.IntegerField()
    state = serializers.ChoiceField(State.choices)
    outline = CornersField(allow_null=True, help_text="On the level's map: metres right and down.")


class MapViewSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    polygon = CornersField()


class PlaceSerializer(serializers.Serializer[Any]):
    x = serializers.FloatField()
    y = serializers.FloatField()
    heading_deg = serializers.FloatField(help_text="Clockwise from the top of the plan.")


class MapViewpointSerializer(serializers.Serializer[Any]):
    key = serializers.IntegerField()
    name = serializers.CharField()
    camera = serializers.IntegerField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    slots = MapViewSerializer(many=True)
    level = serializers.IntegerField(allow_null=True)
    place = PlaceSerializer(allow_null=True, help_text="Where the camera stands on that level.")


class LiveMapSerializer(serializers.Serializer[Any]):
    levels = MapLevelSerializer(many=True)
    slots = MapSlotSerializer(many=True)
    viewpoints = MapViewpointSerializer(many=True)


def live_map(lot: Lot, now: datetime) -> dict[str, Any]:
    """As `LiveMapSerializer` describes it. Serializing each slot would be slow."""
    slots, plan = {slot.key: slot for slot in live_slots(lot.pk, now)}, LotPlan(lot)
    levels = [
        {"key": level.pk, "name": level.name, "underlay": _underlay_of(level)}
        | counts(slot for slot in slots.values() if slot.level == level.pk)
        for level in lot.levels.all()
    ]
    mapped = [
        {
            "key": slot.key,
            "id": slot.name,
            "kind": slot.kind,
            "level": slot.level,
            "state": slot.state,
            "outline": plan.drawn(slot.key),
        }
        for slot in slots.values()
    ]
    viewpoints = Viewpoint.objects.filter(camera__lot=lot).select_related("camera")
    return {
        "levels": MapLevelSerializer(levels, many=True).data,
        "slots": mapped,
        "viewpoints": [_described(v, plan, slots) for v in viewpoints.defer("readings")],
    }


def _underlay_of(level: Level) -> dict[str, Any] | None:
    version = PurePosixPath(level.underlay_key).stem
    return {"version": version, "box": level.underlay_box} if version else None


def _described(viewpoint: Viewpoint, plan: LotPlan, slots: dict[int, LiveSlot]) -> dict[str, Any]:
    camera, views = viewpoint.camera, plan.views[viewpoint.pk]
    level, place = plan.places.get(viewpoint.pk, (None, None))
    return {
        "key": viewpoint.pk,
        "name": camera.name if viewpoint.name == "Main" else f"{camera.name}: {viewpoint.name}",
        "camera": camera.pk,
        "width": viewpoint.frame_width or SIZE_BEFORE_ANY_FRAME[0],
        "height": viewpoint.frame_height or SIZE_BEFORE_ANY_FRAME[1],
        "slots": [{"id": slots[k].name, "polygon": o} for k, o in views.items() if k in slots],
        "level": level,
        "place": place and PlaceSerializer(place).data,
    }
