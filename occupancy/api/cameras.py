"""Managing cameras, their viewpoints and the slots that each viewpoint sees."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import (
    OpenApiParameter,
    extend_schema,
    extend_schema_field,
    inline_serializer,
)
from rest_framework import exceptions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access, editing
from occupancy.api.live_map import CornersField, MapViewSerializer
from occupancy.api.scoped import (
    JPEG,
    InLotField,
    KeyedSerializer,
    LotScopedViewSet,
    image_response,
    require_site_admin,
    validated,
)
from occupancy.cameras import source_named, source_of
from occupancy.models import Camera, Level, Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.masking import set_masks
from occupancy.vision.layout import parse_layout
from occupancy.vision.masks import MAX_MASKS, checked_masks

_STATUSES = ("live", "faulty", "silent", "waiting", "disabled")


class CameraSerializer(KeyedSerializer):
    source = serializers.ChoiceField(list(settings.CAMERA_SOURCES), default="push")  # type: ignore[assignment]
    viewpoints: serializers.Field[Any, Any, Any, Any] = serializers.PrimaryKeyRelatedField(
        many=True, read_only=True
    )
    status = serializers.SerializerMethodField()
    last_frame_at = serializers.SerializerMethodField()

    class Meta:
        model = Camera
        fields = (
            *("key", "name", "source", "config", "interval_s", "is_enabled", "viewpoints"),
            *("status", "last_frame_at", "fault", "fault_at"),
        )
        read_only_fields = ("fault", "fault_at")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() & {"source", "config"}:
            source = source_named(attrs.get("source") or getattr(self.instance, "source", "push"))
            if source.is_polled:
                require_site_admin(self.context["request"], "set where a camera's frames come from")
            config = source.config_serializer(
                data=attrs.get("config", getattr(self.instance, "config", {}))
            )
            if not config.is_valid():
                raise serializers.ValidationError({"config": config.errors})
            attrs["config"] = dict(config.validated_data)
        return attrs

    def to_representation(self, instance: Any) -> dict[str, Any]:
        hidden: dict[str, Any] = {} if self.context["request"].user.is_superuser else {"config": {}}
        return super().to_representation(instance) | hidden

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


@extend_schema(tags=["cameras"])
class Cameras(LotScopedViewSet, viewsets.ModelViewSet[Camera]):
    """Only site administrators set or see `config`, or choose a source other than `push`."""

    queryset = Camera.objects.prefetch_related("viewpoints")
    serializer_class = CameraSerializer

    @transaction.atomic
    def perform_create(self, serializer: serializers.BaseSerializer[Camera]) -> None:
        serializer.instance = editing.add_camera(self.lot, **serializer.validated_data)

    def perform_update(self, serializer: serializers.BaseSerializer[Camera]) -> None:
        with editing.editing(self.lot.pk):
            camera = serializer.save(next_capture_at=timezone.now())
            if not camera.is_enabled:
                editing.forget_readings(camera.viewpoints.all())

    def perform_destroy(self, instance: Camera) -> None:
        with editing.editing(self.lot.pk):
            instance.delete()

    @extend_schema(
        request=None, responses=inline_serializer("CameraToken", {"token": serializers.CharField()})
    )
    @action(detail=True, methods=["post"])
    def token(self, request: Request, **kwargs: str) -> Response:
        """Makes a push camera's token. It is shown once, and replaces the old one."""
        camera = self.get_object()
        if source_of(camera).is_polled:
            raise serializers.ValidationError("Only a push camera has a token.")
        token, camera.token_digest = access.new_token("pwc")
        camera.save(update_fields=["token_digest"])
        return Response({"token": token})


class ViewpointSerializer(KeyedSerializer):
    camera = InLotField(Camera)
    masks = serializers.ListField(
        child=CornersField(),
        required=False,
        max_length=MAX_MASKS,
        help_text="Outlines that are blacked out before a frame is stored or shown.",
    )

    class Meta:
        model = Viewpoint
        fields = ("key", "camera", "name", "masks", "read_at", "frame_width", "frame_height")
        read_only_fields = ("read_at", "frame_width", "frame_height")

    def validate_masks(self, masks: list[Any]) -> list[Any]:
        return checked_masks(masks)

    def update(self, instance: Any, validated_data: dict[str, Any]) -> Any:
        if (masks := validated_data.pop("masks", None)) is not None:
            set_masks(instance, masks)
        return super().update(instance, validated_data)


class LayoutSerializer(serializers.Serializer[Any]):
    """Describes the layout file for the schema; `parse_layout` does the checking."""

    slots = MapViewSerializer(many=True)
    area = CornersField(required=False)
    no_parking = serializers.ListField(child=CornersField(), required=False)
    slot_width_m = serializers.FloatField(required=False)


class LayoutOptions(serializers.Serializer[Any]):
    level = InLotField(Level, required=False)


@extend_schema(tags=["cameras"])
class Viewpoints(LotScopedViewSet, viewsets.ModelViewSet[Viewpoint]):
    """A camera starts with one viewpoint; one that tours presets needs one for each."""

    queryset = Viewpoint.objects.select_related("camera")
    serializer_class = ViewpointSerializer
    lot_path = "camera__lot"

    def perform_destroy(self, instance: Viewpoint) -> None:
        with editing.editing(self.lot.pk):
            instance.delete()

    @extend_schema(responses=LayoutSerializer)
    @action(detail=True)
    def layout(self, request: Request, **kwargs: str) -> Response:
        """The viewpoint's slot views, as a layout file."""
        return Response(editing.layout_of(self.get_object()))

    @extend_schema(
        request=LayoutSerializer,
        responses=LayoutSerializer,
        parameters=[OpenApiParameter("level", int, description="The level that new slots join.")],
    )
    @layout.mapping.put
    def replace_layout(self, request: Request, **kwargs: str) -> Response:
        """Replaces the slot views. An `id` that the lot already has is that slot, seen again."""
        viewpoint = self.get_object()
        options = validated(LayoutOptions, request.query_params, view=self)
        editing.apply_layout(viewpoint, parse_layout(request.data), options.get("level"))
        return Response(editing.layout_of(viewpoint))

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def frame(self, request: Request, **kwargs: str) -> HttpResponse:
        """The latest frame, as the camera sent it."""
        if not (received := frame_cache.latest(self.get_object().pk)):
            raise exceptions.NotFound("No recent frame has arrived.")
        return image_response(received.frame.data, received.frame.media_type)
