"""What anyone may ask, with no sign-in: where there is room. It never holds an image."""

from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers, throttling, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.availability import availability, live_slots
from occupancy.models import Lot


class CountsSerializer(serializers.Serializer[Any]):
    total = serializers.IntegerField(help_text="Always the sum of the four states.")
    free = serializers.IntegerField()
    occupied = serializers.IntegerField()
    unknown = serializers.IntegerField(help_text="Slots that no recent, usable frame shows.")
    closed = serializers.IntegerField()
    updated_at = serializers.DateTimeField(
        allow_null=True, help_text="When the newest frame behind these counts arrived."
    )


class AvailabilitySerializer(CountsSerializer):
    by_kind = serializers.DictField(child=CountsSerializer())


class PublicLotSerializer(serializers.Serializer[Any]):
    slug = serializers.SlugField()
    name = serializers.CharField()
    availability = AvailabilitySerializer()


def with_availability(lots: list[Lot]) -> list[Lot]:
    slots = live_slots(lots, timezone.now())
    for lot in lots:
        lot.availability = availability(slots[lot.pk])  # type: ignore[attr-defined]
    return lots


class PublicRateLimit(throttling.AnonRateThrottle):
    cache = caches["rate_limits"]

    def get_rate(self) -> str | None:
        return f"{settings.PUBLIC_RATE_LIMIT}/minute" if settings.PUBLIC_RATE_LIMIT else None


@extend_schema(tags=["public"])
class PublicLots(viewsets.GenericViewSet[Lot]):
    authentication_classes = ()
    permission_classes = ()
    throttle_classes = (PublicRateLimit,)
    queryset = Lot.objects.filter(is_public=True)
    serializer_class = PublicLotSerializer
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def list(self, request: Request) -> Response:
        """Public lots, by name, each with its availability."""
        lots = with_availability(list(self.paginate_queryset(self.get_queryset()) or []))
        return self.get_paginated_response(self.get_serializer(lots, many=True).data)

    def retrieve(self, request: Request, slug: str) -> Response:
        """One public lot."""
        return Response(self._lot(slug))

    @extend_schema(responses=AvailabilitySerializer)
    @action(detail=True)
    def availability(self, request: Request, slug: str) -> Response:
        """How many slots are free now, in all and by kind."""
        return Response(self._lot(slug)["availability"])

    def _lot(self, slug: str) -> dict[str, Any]:
        if not (lot := self.get_queryset().filter(slug=slug).first()):
            raise exceptions.NotFound("There is no such public lot.")
        return self.get_serializer(with_availability([lot])[0]).data
