"""The vehicles that a lot's cameras see, and the rules that they are judged by."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import editing
from occupancy.api.live_map import CornersField
from occupancy.api.scoped import KeyedSerializer, WholeLotViewSet, parsed
from occupancy.models import Lot, Viewpoint, ViewSurvey
from occupancy.models.alerts import PARKING_KINDS
from occupancy.vehicles import pacing
from occupancy.vision.parking_rules import Rules


class VehicleSerializer(serializers.Serializer[Any]):
    footprint = CornersField(help_text="Its corners on the ground, in 0-1 image coordinates.")
    level = serializers.IntegerField(allow_null=True)
    outline = CornersField(allow_null=True, help_text="The same on the level's plan, in metres.")
    slots = serializers.ListField(child=serializers.CharField())
    judged = serializers.BooleanField()
    violation = serializers.ChoiceField(
        PARKING_KINDS, allow_null=True, help_text="By this one frame."
    )
    is_confirmed = serializers.BooleanField(help_text="It has stood like this for two surveys.")
    overhang_m = serializers.FloatField()
    alert = serializers.IntegerField(allow_null=True)


class SurveySerializer(serializers.Serializer[Any]):
    viewpoint = serializers.IntegerField()
    surveyed_at = serializers.DateTimeField()
    fresh_for_s = serializers.FloatField(help_text="Forget it after this long.")
    vehicles = VehicleSerializer(many=True)
    unjudged = serializers.DictField(
        child=serializers.ChoiceField(["small", "cut_off", "hidden", "uncalibrated"]),
        help_text="By slot id: why vehicles there are not judged.",
    )
    blocked = serializers.ListField(
        child=serializers.CharField(), help_text="Slots that a straddling vehicle makes unusable."
    )


@extend_schema_field(Rules.model_json_schema())
class RulesField(serializers.JSONField):
    """Only what differs from the defaults is stored, so that a lot gains from better ones."""

    def to_representation(self, value: Any) -> Any:
        return Rules(**value).model_dump()

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict) or data.keys() - Rules.model_fields.keys():
            raise serializers.ValidationError(f"Give any of {', '.join(Rules.model_fields)}.")
        stored = self.context["view"].lot.parking_rules
        given = {name: value for name, value in (stored | data).items() if value is not None}
        return parsed(Rules, given).model_dump(exclude_defaults=True)


class ParkingSettingsSerializer(KeyedSerializer):
    parking_rules = RulesField(required=False, help_text="Null puts a value back to its default.")

    class Meta:
        model = Lot
        fields = (
            *("finds_vehicles", "raises_parking_alerts", "fuses_vehicles"),
            *("grace_s", "parking_rules"),
        )


@extend_schema(tags=["alerts"])
class Vehicles(WholeLotViewSet):
    serializer_class = ParkingSettingsSerializer
    pagination_class = None

    @extend_schema(responses=SurveySerializer(many=True))
    @action(detail=True)
    def vehicles(self, request: Request, slug: str) -> Response:
        """Each viewpoint's latest survey of vehicles, unless it has expired."""
        now, names = timezone.now(), dict(self.lot.slots.values_list("pk", "name"))
        fresh = ViewSurvey.objects.filter(viewpoint__camera__lot=self.lot, fresh_until__gt=now)
        return Response([survey.described(names, now) for survey in fresh.defer("tracks")])

    @action(detail=True, url_path="parking-settings")
    def parking_settings(self, request: Request, slug: str) -> Response:
        """How vehicles are judged, and when they raise alerts."""
        return Response(self.get_serializer(self.lot).data)

    @parking_settings.mapping.patch
    def change_parking_settings(self, request: Request, slug: str) -> Response:
        with editing.editing(self.lot.pk) as lot:
            serializer = self.get_serializer(lot, request.data, partial=True)
            serializer.is_valid(raise_exception=True)
            serializer.save()
            for key in Viewpoint.objects.filter(camera__lot=lot).values_list("pk", flat=True):
                pacing.reconsider(key)
        return Response(serializer.data)
