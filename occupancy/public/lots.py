"""A lot's counts, in the shape that the public and the management API share."""

from typing import Any

from django.utils import timezone
from rest_framework import serializers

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


def with_availability(lots: list[Lot]) -> list[Lot]:
    slots = live_slots(lots, timezone.now())
    for lot in lots:
        lot.availability = availability(slots[lot.pk])  # type: ignore[attr-defined]
    return lots
