"""A lot's time limits, its "nearly full" level and the hours of its no-parking zones."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.alerts.limits import check_lot
from occupancy.alerts.zones import zones_of
from occupancy.api.live_map import CornersField
from occupancy.api.scoped import LotScopedViewSet
from occupancy.models import Limits, Lot, SlotKind, Viewpoint, ZoneHours
from occupancy.pipeline.states import locked_lot
from occupancy.schedules import ScheduleField
from occupancy.vehicles import pacing
from occupancy.vision.errors import BadInput

_MAX_TIME_LIMITS, _MAX_ZONES = 30, 500
_MAX_MINUTES = 30 * 24 * 60


class TimeLimitSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(SlotKind.choices)
    minutes = serializers.IntegerField(min_value=1, max_value=_MAX_MINUTES)
    schedule = ScheduleField(default=None)


class ZoneSerializer(serializers.Serializer[Any]):
    viewpoint = serializers.IntegerField(min_value=1)
    index = serializers.IntegerField(min_value=0, help_text="In the layout's `no_parking`.")
    name = serializers.CharField(read_only=True)
    polygon = CornersField(read_only=True)
    schedule = ScheduleField()


class LimitsSerializer(serializers.Serializer[Any]):
    nearly_full_percent = serializers.IntegerField(
        min_value=1, max_value=100, allow_null=True, required=False, help_text="Null for no alert."
    )
    time_limits = serializers.ListField(
        child=TimeLimitSerializer(), max_length=_MAX_TIME_LIMITS, required=False
    )
    zones = serializers.ListField(
        child=ZoneSerializer(),
        max_length=_MAX_ZONES,
        required=False,
        help_text="No-parking zones. Those left out keep their hours.",
    )


@extend_schema(tags=["alerts"])
class LotLimits(LotScopedViewSet):
    queryset = Lot.objects.all()
    serializer_class = LimitsSerializer
    lookup_field = lookup_url_kwarg = "slug"
    lookup_value_regex = r"[-\w]+"

    @action(detail=True)
    def limits(self, request: Request, slug: str) -> Response:
        """When stays, fullness and no-parking zones raise alerts."""
        limits = Limits.objects.filter(pk=self.lot.pk).first() or Limits()
        zones = [
            {"viewpoint": view.pk, "index": index, "name": f"{view.camera}, {view}", **zone}
            for view in self._viewpoints()
            for index, zone in enumerate(zones_of(view))
        ]
        return Response(self.get_serializer(vars(limits) | {"zones": zones}).data)

    @limits.mapping.patch
    def change_limits(self, request: Request, slug: str) -> Response:
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        given = dict(serializer.validated_data)
        with locked_lot(self.lot.pk) as lot:
            self._set_hours(given.pop("zones", []))
            limits = Limits.objects.filter(pk=lot.pk).first() or Limits(lot=lot)
            vars(limits).update(given)
            check_lot(lot, limits, timezone.now())
            if not (limits.nearly_full_percent or limits.time_limits):
                limits.delete()
        return self.limits(request, slug)

    def _set_hours(self, given: list[dict[str, Any]]) -> None:
        zones = {view.pk: zones_of(view) for view in self._viewpoints()}
        for each in given:
            if each["index"] >= len(of_view := zones.get(each["viewpoint"], [])):
                raise BadInput("there is no such no-parking zone any more; reload and try again")
            of_view[each["index"]]["schedule"] = each["schedule"]
        for key in {each["viewpoint"] for each in given}:
            ZoneHours.objects.update_or_create(viewpoint_id=key, defaults={"zones": zones[key]})
            pacing.reconsider(key)

    def _viewpoints(self) -> QuerySet[Viewpoint]:
        in_lot = Viewpoint.objects.filter(camera__lot=self.lot)
        return in_lot.select_related("camera", "zone_hours").defer("readings")
