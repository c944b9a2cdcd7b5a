"""The delivery log, as a lot's admins and each person see their part of it."""

from datetime import datetime
from typing import Any

from rest_framework import serializers

from occupancy.api.scoped import KeyedSerializer
from occupancy.models import Delivery, DeliveryStatus
from occupancy.notices.webhooks import webhook_id


class AttemptSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    outcome = serializers.CharField()


class DeliverySerializer(KeyedSerializer):
    status = serializers.CharField(read_only=True, help_text=", ".join(DeliveryStatus.values))
    log = AttemptSerializer(many=True, read_only=True)
    next_attempt_at = serializers.SerializerMethodField()

    class Meta:
        model = Delivery
        fields: tuple[str, ...] = (
            *("key", "event", "status", "outcome", "attempts", "log"),
            *("created_at", "next_attempt_at", "finished_at"),
        )

    def get_next_attempt_at(self, delivery: Delivery) -> datetime | None:
        due_at = max(delivery.due_at, delivery.outlet.paused_until)
        return None if delivery.finished_at else due_at


class PostSerializer(DeliverySerializer):
    webhook_id = serializers.SerializerMethodField()

    class Meta(DeliverySerializer.Meta):
        fields = (*DeliverySerializer.Meta.fields, "webhook_id", "body")

    def get_webhook_id(self, delivery: Delivery) -> str:
        return webhook_id(delivery)


class EmailSerializer(DeliverySerializer):
    class Meta(DeliverySerializer.Meta):
        fields = (*DeliverySerializer.Meta.fields, "address", "subject")
