"""What the API takes and gives for a camera, and for a test of one."""

from typing import Any

import httpx
from django.conf import settings
from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from occupancy.api.scoped import InLotField, KeyedSerializer, require_site_admin
from occupancy.cameras import source_named
from occupancy.cameras.credentials import seal, unseal
from occupancy.fetching.addresses import MAX_CREDENTIAL_LENGTH, Credentials
from occupancy.fetching.outcomes import CaptureFailed, Step
from occupancy.models import Camera, Trouble

_STATUSES = ("live", "faulty", "silent", "waiting", "disabled")
_CREDENTIALS = ("username", "password")


def _secret_field() -> serializers.CharField:
    return serializers.CharField(
        write_only=True,
        required=False,
        allow_blank=True,
        trim_whitespace=False,
        max_length=MAX_CREDENTIAL_LENGTH,
        help_text="Stored encrypted, and never given back. Leave it out to keep it.",
    )


class CameraSerializer(KeyedSerializer):
    source = serializers.ChoiceField(list(settings.CAMERA_SOURCES), default="push")  # type: ignore[assignment]
    username = _secret_field()
    password = _secret_field()
    has_credentials = serializers.SerializerMethodField()
    has_video = serializers.SerializerMethodField()
    viewpoints: serializers.Field[Any, Any, Any, Any] = serializers.PrimaryKeyRelatedField(
        many=True, read_only=True
    )
    status = serializers.SerializerMethodField()
    trouble = serializers.SerializerMethodField()
    last_frame_at = serializers.SerializerMethodField()

    class Meta:
        model = Camera
        fields = (
            *("key", "name", "source", "config", "username", "password", "has_credentials"),
            *("has_video", "interval_s", "tour_s", "is_enabled", "viewpoints"),
            *("status", "trouble", "last_frame_at", "fault", "fault_at"),
        )
        read_only_fields = ("fault", "fault_at")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        given = {name: attrs.pop(name) for name in _CREDENTIALS if name in attrs}
        if not given and not attrs.keys() & {"source", "config"}:
            return attrs
        stored = self.instance if isinstance(self.instance, Camera) else Camera()
        source = source_named(attrs.get("source") or stored.source)
        if source.is_polled:
            require_site_admin(self.context["request"], "set where a camera's frames come from")
        config = source.config_serializer(data=attrs.get("config", stored.config))
        if not config.is_valid():
            raise serializers.ValidationError({"config": config.errors})
        attrs["config"] = dict(config.validated_data)
        if not source.signs_in and any(given.values()):
            raise serializers.ValidationError("This source takes no user name or password.")
        sealed = _sealed(stored, attrs["config"]["url"], given) if source.signs_in else ""
        return attrs | {"sealed_credentials": sealed}

    def to_representation(self, instance: Any) -> dict[str, Any]:
        hidden: dict[str, Any] = {} if self.context["request"].user.is_superuser else {"config": {}}
        return super().to_representation(instance) | hidden

    def get_has_credentials(self, camera: Camera) -> bool:
        return bool(camera.sealed_credentials)

    def get_has_video(self, camera: Camera) -> bool:
        return bool(camera.video_key)

    @extend_schema_field(serializers.DateTimeField(allow_null=True))
    def get_last_frame_at(self, camera: Camera) -> Any:
        return max((v.read_at for v in camera.viewpoints.all() if v.read_at), default=None)

    @extend_schema_field(serializers.ChoiceField(_STATUSES))
    def get_status(self, camera: Camera) -> str:
        if not camera.is_enabled:
            return "disabled"
        if camera.fault:
            return "faulty"
        if not (last_frame_at := self.get_last_frame_at(camera)):
            return "waiting"
        return "live" if last_frame_at + camera.reading_lifetime > timezone.now() else "silent"

    @extend_schema_field(
        serializers.CharField(help_text=f"offline, {', '.join(Trouble.values)}, or empty.")
    )
    def get_trouble(self, camera: Camera) -> str:
        troubles = (viewpoint.trouble for viewpoint in camera.viewpoints.all())
        return "offline" if camera.is_offline else next(filter(None, troubles), "")


def _sealed(stored: Camera, url: str, given: dict[str, str]) -> str:
    """A stored password goes to no other host, which could be one that only collects it."""
    if stored.sealed_credentials and "password" not in given:
        if httpx.URL(url).host != httpx.URL(stored.config["url"]).host:
            raise serializers.ValidationError({"password": "Enter it again for the new host."})
        if not given:
            return stored.sealed_credentials
    try:
        kept = vars(unseal(stored.sealed_credentials))
    except CaptureFailed:
        kept = {}
    return seal(Credentials(**kept | given))


class TestedCamera(serializers.Serializer[Any]):
    camera = InLotField(Camera, required=False, help_text="A saved camera, whose fields fill gaps.")


class CameraTestSerializer(TestedCamera):
    """Describes the request for the schema; `CameraSerializer` does the checking."""

    source = serializers.CharField(required=False)  # type: ignore[assignment]
    config = serializers.JSONField(required=False)
    username = _secret_field()
    password = _secret_field()


class TestResultSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    step = serializers.ChoiceField(
        [step.value for step in Step], allow_null=True, help_text="The step that failed."
    )
    detail = serializers.CharField()
    frame = serializers.CharField(allow_null=True, help_text="A JPEG, as a data URL.")
