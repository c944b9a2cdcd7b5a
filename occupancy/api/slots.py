"""Managing slots, and reading each one's state, evidence and history."""

from functools import cached_property
from typing import Any

import numpy as np
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import exceptions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import editing
from occupancy.api.scoped import JPEG, InLotField, KeyedSerializer, LotScopedViewSet, image_response
from occupancy.availability import LiveSlot, live_slots
from occupancy.models import Level, Role, Slot, State, StateChange
from occupancy.pipeline import frame_cache
from occupancy.plan import MAX_PLAN_M
from occupancy.vision.drawing import crop_jpeg
from occupancy.vision.layout import MAX_NAME_LENGTH, checked_name
from occupancy.vision.outlines import MAX_CORNERS


class SlotStatusSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(State.choices)
    since = serializers.DateTimeField(allow_null=True)
    p_occupied = serializers.FloatField(source="evidence.p_occupied", allow_null=True)
    read_at = serializers.DateTimeField(source="evidence.read_at", allow_null=True)
    is_blocked = serializers.BooleanField(
        source="evidence.is_blocked",
        default=False,
        help_text="A straddling vehicle makes it unusable, so it counts as occupied.",
    )


class SlotSerializer(KeyedSerializer):
    id = serializers.CharField(
        source="name", max_length=MAX_NAME_LENGTH, help_text="Unique in the lot."
    )
    level = InLotField(Level, required=False)
    plan_outline = serializers.ListField(
        child=serializers.ListField(
            child=serializers.FloatField(min_value=-MAX_PLAN_M, max_value=MAX_PLAN_M),
            min_length=2,
            max_length=2,
        ),
        min_length=3,
        max_length=MAX_CORNERS,
        allow_null=True,
        required=False,
        help_text="Corners on the level's plan, in metres right and down.",
    )
    status = serializers.SerializerMethodField()

    class Meta:
        model = Slot
        fields = ("key", "id", "kind", "level", "is_closed", "plan_outline", "status")

    def validate_id(self, name: str) -> str:
        same_name = Slot.objects.in_use().filter(lot=self.context["view"].lot, name=name)
        self.unused(same_name, "Another slot in this lot has this name.")
        return checked_name(name)

    @extend_schema_field(SlotStatusSerializer)
    def get_status(self, slot: Slot) -> dict[str, Any]:
        return SlotStatusSerializer(self._live[slot.pk]).data

    @cached_property
    def _live(self) -> dict[int, LiveSlot]:
        (slots,) = live_slots([self.context["view"].lot], timezone.now()).values()
        return {slot.key: slot for slot in slots}


class StateChangeSerializer(serializers.ModelSerializer[StateChange]):
    class Meta:
        model = StateChange
        fields = ("at", "state", "cause")


@extend_schema(tags=["slots"])
class Slots(LotScopedViewSet, viewsets.ModelViewSet[Slot]):
    """Managers may set `is_closed`; other changes need an admin. Deleting a slot archives it."""

    queryset = Slot.objects.in_use()
    serializer_class = SlotSerializer

    def check_permissions(self, request: Request) -> None:
        self.write_role = Role.MANAGER if request.method == "PATCH" else Role.ADMIN
        super().check_permissions(request)

    def perform_create(self, serializer: serializers.BaseSerializer[Slot]) -> None:
        with editing.editing(self.lot.pk) as lot:
            serializer.save(
                lot=lot, level=serializer.validated_data.get("level") or lot.first_level()
            )

    def perform_update(self, serializer: serializers.BaseSerializer[Slot]) -> None:
        if serializer.validated_data.keys() - {"is_closed"}:
            self.require(Role.ADMIN)
        with editing.editing(self.lot.pk):
            serializer.save()

    def perform_destroy(self, instance: Slot) -> None:
        with editing.editing(self.lot.pk):
            editing.archive_slots(Slot.objects.filter(pk=instance.pk))

    @extend_schema(responses=StateChangeSerializer(many=True))
    @action(detail=True)
    def changes(self, request: Request, **kwargs: str) -> Response:
        """The slot's state changes, newest first."""
        page = self.paginate_queryset(self.get_object().changes.order_by("-at", "-pk"))
        return self.get_paginated_response(StateChangeSerializer(page, many=True).data)

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def crop(self, request: Request, **kwargs: str) -> HttpResponse:
        """The slot in the latest frame of the camera that sees it best."""
        slot = self.get_object()
        views = slot.views.select_related("viewpoint")
        for view in sorted(views, key=lambda v: -v.viewpoint.readings.get(str(slot.pk), (0, 0))[1]):
            if received := frame_cache.latest(view.viewpoint_id):
                return image_response(crop_jpeg(received.frame, np.array(view.outline)))
        raise exceptions.NotFound("No recent frame shows this slot.")
