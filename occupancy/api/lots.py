"""Managing lots, their levels and their members."""

from collections import Counter
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access, editing
from occupancy.api.errors import Conflict
from occupancy.api.live_map import LiveMapSerializer, live_map
from occupancy.api.scoped import (
    KeyedSerializer,
    LotAdminViewSet,
    LotScopedViewSet,
    RoleField,
    WholeLotViewSet,
    require_room,
    require_site_admin,
)
from occupancy.api.wire import QuickJsonRenderer
from occupancy.editor.arranging import set_underlay
from occupancy.live import messages
from occupancy.models import Alert, Level, Lot, Membership
from occupancy.public.lots import AvailabilitySerializer, with_availability
from occupancy.schedules import check_time_zone

MAX_LEVELS = 200


class LotSerializer(KeyedSerializer):
    role = RoleField(read_only=True)
    availability = AvailabilitySerializer(read_only=True)
    open_alerts = serializers.IntegerField(
        read_only=True, help_text="Neither closed nor dismissed."
    )

    def validate_time_zone(self, name: str) -> str:
        return check_time_zone(name)

    class Meta:
        model = Lot
        fields = (
            "slug",
            "name",
            "is_public",
            "debounce_s",
            "time_zone",
            "role",
            "availability",
            "open_alerts",
        )


def _described(lots: list[Lot]) -> list[Lot]:
    alerts = Counter(Alert.objects.open().filter(lot__in=lots).values_list("lot", flat=True))
    for lot in lots:
        lot.open_alerts = alerts[lot.pk]  # type: ignore[attr-defined]
    return with_availability(lots)


@extend_schema(tags=["lots"])
class Lots(WholeLotViewSet, viewsets.ModelViewSet[Lot]):
    """The lots that you belong to. Only site administrators create and delete them."""

    serializer_class = LotSerializer

    def get_queryset(self) -> QuerySet[Lot]:
        return access.lots_of(self.request.user)

    def get_object(self) -> Lot:
        self.check_object_permissions(self.request, self.lot)
        return _described([self.lot])[0]

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return _described(list(super().paginate_queryset(queryset) or []))

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        require_site_admin(request, "create a lot")
        return super().create(request, *args, **kwargs)

    @transaction.atomic
    def perform_create(self, serializer: serializers.BaseSerializer[Lot]) -> None:
        lot = serializer.save()
        lot.first_level()
        self.lot = serializer.instance = _described([self.get_queryset().get(pk=lot.pk)])[0]

    def perform_update(self, serializer: serializers.BaseSerializer[Lot]) -> None:
        messages.send_access_changed(serializer.save().pk)

    def perform_destroy(self, instance: Lot) -> None:
        require_site_admin(self.request, "delete a lot")
        editing.delete_lot(instance)
        self.did = ""  # Its log has gone with it.

    @extend_schema(responses=LiveMapSerializer)
    @action(detail=True, renderer_classes=[QuickJsonRenderer])
    def map(self, request: Request, slug: str) -> Response:
        """All that a live map draws: levels, slots with their places, and cameras with outlines."""
        return Response(live_map(self.lot, timezone.now()))


class LevelSerializer(KeyedSerializer):
    class Meta:
        model = Level
        fields = ("key", "name", "position")

    def validate_name(self, name: str) -> str:
        self.unused(
            self.context["view"].lot.levels.filter(name=name), "Another level has this name."
        )
        return name


@extend_schema(tags=["lots"])
class Levels(LotScopedViewSet, viewsets.ModelViewSet[Level]):
    """A lot's levels, each with its own plan and counts."""

    queryset = Level.objects.all()
    serializer_class = LevelSerializer

    def perform_create(self, serializer: serializers.BaseSerializer[Level]) -> None:
        require_room(self.get_queryset(), MAX_LEVELS, "a lot", "levels")
        serializer.save(lot=self.lot)

    def perform_destroy(self, instance: Level) -> None:
        other = self.lot.levels.exclude(pk=instance.pk).first()
        if not other or instance.slots.filter(archived_at=None).exists():
            raise Conflict("A lot's only level, or one with slots, cannot be deleted.")
        instance.slots.update(level=other)
        set_underlay(instance, None)
        instance.delete()


class MembershipSerializer(KeyedSerializer):
    username = serializers.SlugRelatedField(
        "username",
        source="user",
        queryset=User.objects.all(),
        error_messages={"does_not_exist": "No account has this name. Send an invitation instead."},
    )
    role = RoleField()

    class Meta:
        model = Membership
        fields = ("key", "username", "role")

    def validate_username(self, user: User) -> User:
        self.unused(
            self.context["view"].lot.memberships.filter(user=user), "They are already a member."
        )
        return user


@extend_schema(tags=["people"])
class Members(
    LotAdminViewSet,
    mixins.CreateModelMixin,
    mixins.ListModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
):
    """Who has which role in a lot."""

    queryset = Membership.objects.select_related("user")
    serializer_class = MembershipSerializer

    def perform_create(self, serializer: serializers.BaseSerializer[Membership]) -> None:
        serializer.save(lot=self.lot)
        messages.send_access_changed(self.lot.pk)

    perform_update = perform_create

    def perform_destroy(self, instance: Membership) -> None:
        instance.delete()
        messages.send_access_changed(self.lot.pk)
