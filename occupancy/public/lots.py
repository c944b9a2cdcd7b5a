"""A lot's counts, in the shape that the public and the management API share."""

from typing import Any

from django.utils import timezone
from rest_framework import serializers

from occupancy.models import Lot
from occupancy.public.tallies import tallies_of


class CountsSerializer(serializers.Serializer[Any]):
    total = serializers.IntegerField(help_text="Always the sum of the four states.")
    free = serializers.IntegerField(help_text="Slots seen to be free. Unknown ones may be too.")
    occupied = serializers.IntegerField()
    unknown = serializers.IntegerField(help_text="Slots that no recent, usable frame shows.")
    closed = serializers.IntegerField(help_text="Slots that are out of use.")
    updated_at = serializers.DateTimeField(
        allow_null=True, help_text="When the newest frame behind these counts arrived."
    )


class AvailabilitySerializer(CountsSerializer):
    by_kind = serializers.DictField(
        child=CountsSerializer(), help_text="Only the kinds of slot that the lot has, such as `ev`."
    )


def with_availability(lots: list[Lot]) -> list[Lot]:
    tallies = tallies_of([lot.pk for lot in lots], timezone.now())
    for lot in lots:
        lot.availability = tallies[lot.pk].availability()  # type: ignore[attr-defined]
    return lots
