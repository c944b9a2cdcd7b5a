"""An alert as both REST and the socket show it."""

from typing import Any

from rest_framework import serializers

from occupancy.models import Alert, AlertStatus

SHOWN_ALERTS = Alert.objects.select_related(
    "camera", "acknowledged_by", "dismissed_by"
).prefetch_related("slots")


def _named(field: str, **options: Any) -> serializers.Field[Any, Any, Any, Any]:
    return serializers.SlugRelatedField(field, read_only=True, **options)


class AlertSerializer(serializers.ModelSerializer[Alert]):
    key = serializers.IntegerField(source="pk", read_only=True)
    status = serializers.ChoiceField(AlertStatus.choices, read_only=True)
    camera_name = _named("name", source="camera", allow_null=True)
    slots = _named("name", many=True)
    acknowledged_by = _named("username", allow_null=True)
    dismissed_by = _named("username", allow_null=True)
    has_picture = serializers.SerializerMethodField()

    class Meta:
        model = Alert
        fields = read_only_fields = (
            *("key", "kind", "status", "camera", "camera_name", "slots", "details", "has_picture"),
            *("opened_at", "closed_at", "acknowledged_at", "acknowledged_by"),
            *("dismissed_at", "dismissed_by"),
        )

    def get_has_picture(self, alert: Alert) -> bool:
        return bool(alert.picture_key)
