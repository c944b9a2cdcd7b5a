"""Erasing pictures by camera and time range."""

from datetime import UTC, datetime
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.scoped import InLotField, WholeLotViewSet, validated
from occupancy.desk.activity import local_time
from occupancy.models import Camera, Role
from training.labels.erasing import Erasure

_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class ErasureSerializer(serializers.Serializer[Any]):
    """Nothing has a default, so that a misspelt field cannot widen what is erased."""

    camera = InLotField(Camera, allow_null=True, help_text="Null is every camera, deleted or not.")
    since = serializers.DateTimeField(allow_null=True, help_text="Null is from the start.")
    until = serializers.DateTimeField(allow_null=True, help_text="Exclusive. Null is up to now.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        since, until = attrs["since"] or _EARLIEST, attrs["until"] or _LATEST
        if not _EARLIEST <= since < until <= _LATEST:
            raise serializers.ValidationError("The start must be before the end, and after 1900.")
        return attrs


class ErasedSerializer(serializers.Serializer[Any]):
    frames = serializers.IntegerField(help_text="Collected, corrected and uploaded.")
    labels = serializers.IntegerField(help_text="From people and uploads, on those frames.")
    alert_pictures = serializers.IntegerField()
    audit_pictures = serializers.IntegerField()
    reference_frames = serializers.IntegerField()
    latest_frames = serializers.IntegerField()


@extend_schema(tags=["retention"], request=ErasureSerializer, responses=ErasedSerializer)
class Erasures(WholeLotViewSet):
    read_role = Role.ADMIN

    @action(detail=True, methods=["post"], url_path="erasure/count")
    def count(self, request: Request, slug: str) -> Response:
        """Counts what the same request to `erasure/` would erase."""
        return Response(self._erasure().counts())

    @action(detail=True, methods=["post"])
    def erasure(self, request: Request, slug: str) -> Response:
        """Erases the pictures for good, with their labels. States and alerts stay."""
        asked = self._erasure()
        counts = asked.carry_out(timezone.now())
        pictures = sum(counts.values()) - counts["labels"]
        self.did = (
            f"Erased {pictures} picture{'s' * (pictures != 1)} of "
            + (f"camera “{asked.camera.name}”" if asked.camera else "all cameras")
            + (f" from {local_time(self.lot, asked.since)}" if asked.since else "")
            + (f" until {local_time(self.lot, asked.until)}" if asked.until else "")
        )
        return Response(counts)

    def _erasure(self) -> Erasure:
        return Erasure(self.lot, **validated(ErasureSerializer, self.request.data, view=self))
