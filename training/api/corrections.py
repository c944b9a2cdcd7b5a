"""Correcting a slot. It is served here because each correction is also a label."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.errors import Conflict
from occupancy.api.scoped import LotScopedViewSet, validated
from occupancy.api.slots import SlotSerializer
from occupancy.models import Role, Slot
from training.labels.correcting import NothingToCorrect, correct_slot, undo_correction


class CorrectingSerializer(serializers.Serializer[Any]):
    corrected_to = serializers.ChoiceField(["free", "occupied"])


@extend_schema(tags=["slots"])
class Corrections(LotScopedViewSet):
    queryset = Slot.objects.in_use()
    serializer_class = SlotSerializer
    write_role = Role.MANAGER

    def handle_exception(self, exc: Exception) -> Response:
        is_refusal = isinstance(exc, NothingToCorrect)
        return super().handle_exception(Conflict(str(exc)) if is_refusal else exc)

    @extend_schema(request=CorrectingSerializer)
    @action(detail=True, methods=["put"])
    def correction(self, request: Request, **kwargs: str) -> Response:
        """Says what the slot really is. That holds until its picture changes, and is a label."""
        slot = self.get_object()
        state = validated(CorrectingSerializer, request.data)["corrected_to"]
        correct_slot(slot, state, self.user, timezone.now())
        self.did = f"Corrected slot {slot.name} to {state}"
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(responses={204: None})
    @correction.mapping.delete
    def undo(self, request: Request, **kwargs: str) -> Response:
        """Undoes a correction that still holds, and withdraws its label."""
        undo_correction(slot := self.get_object(), self.user, timezone.now())
        self.did = f"Undid the correction of slot {slot.name}"
        return Response(status=204)
