"""Managing cameras, their viewpoints and the slots that each viewpoint sees."""

from typing import Any

from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import (
    OpenApiParameter,
    extend_schema,
    inline_serializer,
)
from rest_framework import exceptions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access, editing
from occupancy.api.camera_checks import AcceptanceSerializer, ProposalSerializer, proposed, tested
from occupancy.api.camera_serializers import (
    CameraSerializer,
    CameraTestSerializer,
    TestedCamera,
    TestResultSerializer,
)
from occupancy.api.errors import Conflict
from occupancy.api.live_map import CornersField, MapViewSerializer
from occupancy.api.scoped import (
    JPEG,
    InLotField,
    KeyedSerializer,
    LotScopedViewSet,
    image_response,
    require_room,
    require_site_admin,
    validated,
)
from occupancy.api.wire import OutlinesParser, form_parser
from occupancy.cameras import source_of
from occupancy.cameras.video import MAX_VIDEO_BYTES, discard_video, replace_video
from occupancy.models import Camera, Level, Role, Trouble, Viewpoint
from occupancy.pipeline import frame_cache, realignment, troubles
from occupancy.pipeline.masking import may_be_unmasked, set_masks
from occupancy.vision.layout import parse_layout
from occupancy.vision.masks import MAX_MASKS, checked_masks

MAX_CAMERAS = 5_000
MAX_VIEWPOINTS = 256
# After a change to one of these, the camera is asked at once and gets time to answer.
_RESTARTING = {"source", "config", "sealed_credentials", "interval_s", "tour_s", "is_enabled"}
_FILE = {"type": "string", "format": "binary"}


@extend_schema(tags=["cameras"])
class Cameras(LotScopedViewSet, viewsets.ModelViewSet[Camera]):
    """Only site administrators set or see `config`, or choose a source other than `push`."""

    queryset = Camera.objects.prefetch_related("viewpoints")
    serializer_class = CameraSerializer

    @transaction.atomic
    def perform_create(self, serializer: serializers.BaseSerializer[Camera]) -> None:
        require_room(self.lot.cameras.all(), MAX_CAMERAS, "a lot", "cameras")
        serializer.instance = editing.add_camera(self.lot, **serializer.validated_data)

    def perform_update(self, serializer: serializers.BaseSerializer[Camera]) -> None:
        now, given, old = timezone.now(), serializer.validated_data, serializer.instance
        changed = {name for name, value in given.items() if getattr(old, name) != value}
        restart = {"configured_at": now, "next_capture_at": now} if changed & _RESTARTING else {}
        with editing.editing(self.lot.pk):
            camera = serializer.save(**restart)
            if changed & {"source", "config", "sealed_credentials"}:
                camera.report_fault("")
                Camera.objects.filter(pk=camera.pk).update(failures=0)
            if not camera.is_enabled:
                editing.forget_readings(camera.viewpoints.all())
                troubles.stop_watching(camera)

    def perform_destroy(self, instance: Camera) -> None:
        with editing.editing(self.lot.pk):
            discard_video(instance)
            instance.delete()

    @extend_schema(request=CameraTestSerializer, responses=TestResultSerializer)
    @action(detail=False, methods=["post"])
    def test(self, request: Request, **kwargs: str) -> Response:
        """Tries a camera's settings without saving them: gives a frame, or the step that failed."""
        require_site_admin(request, "test a camera")
        camera = validated(TestedCamera, request.data, view=self).get("camera") or Camera()
        serializer = self.get_serializer(camera, data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        for name, value in serializer.validated_data.items():
            setattr(camera, name, value)
        if not source_of(camera).is_polled:
            raise serializers.ValidationError("A push camera is tested by sending it a frame.")
        return Response(tested(camera))

    @extend_schema(
        request={"multipart/form-data": {"type": "object", "properties": {"file": _FILE}}}
    )
    @action(detail=True, methods=["post"], parser_classes=[form_parser(MAX_VIDEO_BYTES, "A video")])
    def video(self, request: Request, **kwargs: str) -> Response:
        """Gives a `video` camera the file that it plays."""
        require_site_admin(request, "set where a camera's frames come from")
        if (camera := self.get_object()).source != "video":
            raise serializers.ValidationError("Only a camera whose source is video plays a file.")
        if not (upload := request.FILES.get("file")):
            raise serializers.ValidationError({"file": "Send the video as a form's file."})
        replace_video(camera, upload)
        return Response(self.get_serializer(camera).data)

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
    trouble = serializers.ChoiceField(Trouble.choices, allow_blank=True, read_only=True)
    masks = serializers.ListField(
        child=CornersField(),
        required=False,
        max_length=MAX_MASKS,
        help_text="Outlines that are blacked out before a frame is stored or shown.",
    )

    class Meta:
        model = Viewpoint
        read_only_fields = ("read_at", "frame_width", "frame_height", "referenced_at")
        fields = ("key", "camera", "name", "masks", *read_only_fields, "trouble")

    def validate_masks(self, masks: list[Any]) -> list[Any]:
        return checked_masks(masks)

    def validate_camera(self, camera: Camera) -> Camera:
        others = camera.viewpoints.exclude(pk=getattr(self.instance, "pk", 0))
        require_room(others, MAX_VIEWPOINTS, "a camera", "viewpoints")
        return camera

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
    slot_length_m = serializers.FloatField(required=False)
    camera_height_m = serializers.FloatField(required=False)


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
            troubles.close_ended_alerts(instance.camera, timezone.now())

    @extend_schema(responses=LayoutSerializer)
    @action(detail=True, parser_classes=[OutlinesParser])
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
        """The latest frame, masked, and with a small drift undone so that the outlines fit it."""
        if not (received := frame_cache.latest((viewpoint := self.get_object()).pk)):
            raise exceptions.NotFound("No recent frame has arrived.")
        if may_be_unmasked(viewpoint, received):
            self.require(Role.ADMIN)
        return image_response(received.frame.data, received.frame.media_type)

    @extend_schema(request=None, responses=ProposalSerializer)
    @action(detail=True, methods=["post"], url_path="realignment")
    def propose_realignment(self, request: Request, **kwargs: str) -> Response:
        """Finds where the outlines belong in the latest frame. Nothing changes until accepted."""
        return Response(proposed(self.get_object()))

    @extend_schema(request=AcceptanceSerializer)
    @action(detail=True, methods=["post"], url_path="realignment/accept")
    def accept_realignment(self, request: Request, **kwargs: str) -> Response:
        """Makes the proposal's frame the reference, and moves the outlines and masks to fit it."""
        viewpoint, given = self.get_object(), validated(AcceptanceSerializer, request.data)
        try:
            realignment.accept(viewpoint, given["token"], given["move_outlines"])
        except realignment.StaleProposal:
            raise Conflict("The view has changed since this was proposed. Look again.") from None
        return Response(self.get_serializer(viewpoint).data)
