"""Managing slots, and reading each one's state, evidence and history."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import exceptions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import editing
from occupancy.api.scoped import (
    JPEG,
    InLotField,
    KeyedSerializer,
    LotScopedViewSet,
    image_response,
    validated,
)
from occupancy.availability import LiveSlot, live_slot, live_slots
from occupancy.desk import activity, closures
from occupancy.desk.sightings import sightings_of
from occupancy.desk.timeline import timeline_of
from occupancy.models import Cause, Correction, Level, Role, Slot, State, StateChange
from occupancy.pipeline.masking import may_be_unmasked
from occupancy.plan import MAX_PLAN_M
from occupancy.vision.layout import MAX_NAME_LENGTH, checked_name
from occupancy.vision.outlines import MAX_CORNERS

_CLOSING = {"is_closed", "closed_until"}
_MAX_AT_ONCE = 10_000
_LONGEST_CLOSURE = timedelta(days=3660)


def _is_ahead(until: datetime) -> None:
    if not timedelta() < until - timezone.now() < _LONGEST_CLOSURE:
        raise serializers.ValidationError("Give a time in the next ten years.")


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


class CorrectionSerializer(serializers.ModelSerializer[Correction]):
    corrected_to = serializers.CharField(source="slot.corrected_to")
    author = serializers.CharField(source="author.username", allow_null=True)

    class Meta:
        model = Correction
        fields = ("corrected_to", "author", "made_at")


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
    correction = CorrectionSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Slot
        fields = (
            *("key", "id", "kind", "level", "is_closed", "closed_until", "plan_outline"),
            *("status", "correction"),
        )

    def validate_closed_until(self, until: datetime | None) -> datetime | None:
        if until and until != getattr(self.instance, "closed_until", None):
            _is_ahead(until)
        return until

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("is_closed") is False:
            return attrs | {"closed_until": None}
        # An end time closes the slot, so that none is left to lie in wait on an open one.
        return attrs | {"is_closed": True} if attrs.get("closed_until") else attrs

    def validate_id(self, name: str) -> str:
        same_name = Slot.objects.in_use().filter(lot=self.context["view"].lot, name=name)
        self.unused(same_name, "Another slot in this lot has this name.")
        return checked_name(name)

    @extend_schema_field(SlotStatusSerializer)
    def get_status(self, slot: Slot) -> dict[str, Any]:
        live = self._live[slot.pk] if self.parent else live_slot(slot, timezone.now())
        return self._status.to_representation(live)

    @cached_property
    def _status(self) -> SlotStatusSerializer:
        """One for a whole page, since making one takes longer than using it."""
        return SlotStatusSerializer()

    @cached_property
    def _live(self) -> dict[int, LiveSlot]:
        slots = live_slots(self.context["view"].lot.pk, timezone.now())
        return {slot.key: slot for slot in slots}


class StateChangeSerializer(serializers.ModelSerializer[StateChange]):
    class Meta:
        model = StateChange
        fields = ("at", "state", "cause")


class ChosenSlotsSerializer(serializers.Serializer[Any]):
    slots = serializers.ListField(
        child=serializers.CharField(max_length=MAX_NAME_LENGTH),
        min_length=1,
        max_length=_MAX_AT_ONCE,
        help_text="Their ids.",
    )

    def validate_slots(self, names: list[str]) -> list[str]:
        known = set(self.context["view"].get_queryset().values_list("name", flat=True))
        if unknown := [name for name in names if name not in known]:
            raise serializers.ValidationError(
                f"This lot has no {activity.listed('slot', unknown)}."
            )
        return list(dict.fromkeys(names))


class ClosureSerializer(ChosenSlotsSerializer):
    until = serializers.DateTimeField(
        default=None,
        allow_null=True,
        validators=[_is_ahead],
        help_text="When they open by themselves. Null is never.",
    )


class TimelineOptions(serializers.Serializer[Any]):
    hours = serializers.IntegerField(default=24, min_value=1, max_value=7 * 24)


class SpanSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(State.choices)
    cause = serializers.ChoiceField(Cause.choices)
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()


class TimelineSerializer(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    spans = SpanSerializer(many=True, help_text="Oldest first, and at most the newest 500.")
    taken_since = serializers.DateTimeField(
        allow_null=True, help_text="If it is occupied: since when, counting across outages."
    )
    unseen_s = serializers.IntegerField(help_text="How much of that time it was unknown.")


@extend_schema(tags=["slots"])
class Slots(LotScopedViewSet, viewsets.ModelViewSet[Slot]):
    """Managers may close and reopen; other changes need an admin. Deleting a slot archives it."""

    queryset = Slot.objects.in_use().select_related("correction__author")
    serializer_class = SlotSerializer

    def check_permissions(self, request: Request) -> None:
        may_be_closing = self.action in ("partial_update", "close", "reopen")
        self.write_role = Role.MANAGER if may_be_closing else Role.ADMIN
        super().check_permissions(request)

    def perform_create(self, serializer: serializers.BaseSerializer[Slot]) -> None:
        with editing.editing(self.lot.pk, name=serializer.validated_data["name"]) as lot:
            serializer.save(
                lot=lot, level=serializer.validated_data.get("level") or lot.first_level()
            )

    def perform_update(self, serializer: serializers.BaseSerializer[Slot]) -> None:
        if serializer.validated_data.keys() - _CLOSING:
            self.require(Role.ADMIN)
        with editing.editing(self.lot.pk, pk=self.kwargs["key"]):
            slot = serializer.save()
        if serializer.validated_data and serializer.validated_data.keys() <= _CLOSING:
            self._tell_closing([slot.name], slot.is_closed, slot.closed_until)

    def perform_destroy(self, instance: Slot) -> None:
        with editing.editing(self.lot.pk, pk=instance.pk):
            editing.archive_slots(Slot.objects.filter(pk=instance.pk))

    @extend_schema(request=ClosureSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def close(self, request: Request, slug: str) -> Response:
        """Closes several slots, such as a row: all of them or none."""
        given = validated(ClosureSerializer, request.data, view=self)
        names, until = given["slots"], given["until"]
        closures.close_slots(self.lot.pk, self._named(names), until, timezone.now())
        self._tell_closing(names, True, until)
        return Response(status=204)

    @extend_schema(request=ChosenSlotsSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def reopen(self, request: Request, slug: str) -> Response:
        """Opens closed slots again."""
        names = validated(ChosenSlotsSerializer, request.data, view=self)["slots"]
        closures.reopen_slots(self.lot.pk, self._named(names), timezone.now())
        self._tell_closing(names, False, None)
        return Response(status=204)

    def _named(self, names: list[str]) -> QuerySet[Slot]:
        return self.get_queryset().filter(name__in=names)

    def _tell_closing(self, names: list[str], is_closed: bool, until: datetime | None) -> None:
        self.did = f"{'Closed' if is_closed else 'Reopened'} {activity.listed('slot', names)}"
        if until:
            self.did += f" until {activity.local_time(self.lot, until)}"

    @extend_schema(parameters=[TimelineOptions], responses=TimelineSerializer)
    @action(detail=True)
    def timeline(self, request: Request, **kwargs: str) -> Response:
        """The slot's states over the last hours, and how long it has been taken."""
        period = timedelta(hours=validated(TimelineOptions, request.query_params)["hours"])
        timeline = timeline_of(self.get_object(), period, timezone.now())
        return Response(TimelineSerializer(timeline).data)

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
        if sighting := next(sightings_of(self.get_object()), None):
            if may_be_unmasked(sighting.viewpoint, sighting.received):
                self.require(Role.ADMIN)
            return image_response(sighting.crop())
        raise exceptions.NotFound("No recent frame shows this slot.")
