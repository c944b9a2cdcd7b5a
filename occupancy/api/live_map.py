"""The document that the dashboard draws a lot from."""

from collections import defaultdict
from datetime import datetime
from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from occupancy.api.public import CountsSerializer
from occupancy.arrangement import Seen, arrange
from occupancy.availability import counts, live_slots
from occupancy.models import Lot, Slot, SlotKind, SlotView, State, Viewpoint

_SIZE_BEFORE_ANY_FRAME = (1280, 720)
_CORNERS = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}


@extend_schema_field(_CORNERS)
class CornersField(serializers.JSONField):
    pass


class MapLevelSerializer(CountsSerializer):
    key = serializers.IntegerField()
    name = serializers.CharField()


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


class MapViewpointSerializer(serializers.Serializer[Any]):
    key = serializers.IntegerField()
    name = serializers.CharField()
    camera = serializers.IntegerField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    slots = MapViewSerializer(many=True)


class LiveMapSerializer(serializers.Serializer[Any]):
    levels = MapLevelSerializer(many=True)
    slots = MapSlotSerializer(many=True)
    viewpoints = MapViewpointSerializer(many=True)


def live_map(lot: Lot, now: datetime) -> dict[str, Any]:
    slots = {slot.key: slot for slot in live_slots([lot], now)[lot.pk]}
    viewpoints = {
        viewpoint.pk: _described(viewpoint)
        for viewpoint in Viewpoint.objects.filter(camera__lot=lot)
        .select_related("camera")
        .defer("readings")
    }
    seen: dict[int, list[Seen]] = defaultdict(list)
    views = SlotView.objects.filter(viewpoint__in=viewpoints).values_list(
        "slot", "viewpoint", "outline"
    )
    for key, viewpoint_key, outline in views:
        if slot := slots.get(key):
            viewpoint = viewpoints[viewpoint_key]
            viewpoint["slots"].append({"id": slot.name, "polygon": outline})
            outline_px = np.array(outline) * (viewpoint["width"], viewpoint["height"])
            seen[slot.level].append(Seen(key, viewpoint_key, outline_px))
    placed: dict[int, dict[int, Any]] = defaultdict(dict)
    on_plan = Slot.objects.in_use().filter(lot=lot, plan_outline__isnull=False)
    for key, level_key, outline in on_plan.values_list("pk", "level", "plan_outline"):
        placed[level_key][key] = np.array(outline)
    levels, outlines = [], dict[int, Any]()
    for level in lot.levels.all():
        on_level = (slot for slot in slots.values() if slot.level == level.pk)
        levels.append({"key": level.pk, "name": level.name, **counts(on_level)})
        arranged = arrange(placed[level.pk], seen[level.pk])
        outlines |= {key: outline.round(2).tolist() for key, outline in arranged.items()}
    mapped = [vars(s) | {"id": s.name, "outline": outlines.get(s.key)} for s in slots.values()]
    return {"levels": levels, "slots": mapped, "viewpoints": list(viewpoints.values())}


def _described(viewpoint: Viewpoint) -> dict[str, Any]:
    camera = viewpoint.camera
    return {
        "key": viewpoint.pk,
        "name": camera.name if viewpoint.name == "Main" else f"{camera.name}: {viewpoint.name}",
        "camera": camera.pk,
        "width": viewpoint.frame_width or _SIZE_BEFORE_ANY_FRAME[0],
        "height": viewpoint.frame_height or _SIZE_BEFORE_ANY_FRAME[1],
        "slots": [],
    }
