"""Where push cameras send their frames."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, parsers, serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy import access
from occupancy.api.errors import TooLarge
from occupancy.api.scoped import validated
from occupancy.api.wire import check_body_size
from occupancy.pipeline.intake import receive_frame
from occupancy.pipeline.loading import camera_with_digest
from occupancy.vision.frames import MAX_FRAME_BYTES

_IMAGE = {"type": "string", "format": "binary"}


class PushOptions(serializers.Serializer[Any]):
    viewpoint = serializers.IntegerField(required=False)


class PushFrame(views.APIView):
    authentication_classes = ()
    permission_classes = ()
    parser_classes = (parsers.MultiPartParser,)

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    @extend_schema(
        tags=["cameras"],
        auth=[{"cameraToken": []}],  # type: ignore[list-item]
        parameters=[
            OpenApiParameter("viewpoint", int, description="By default the camera's first.")
        ],
        request={"image/jpeg": _IMAGE, "image/png": _IMAGE, "image/webp": _IMAGE},
        responses={202: None},
    )
    def post(self, request: Request) -> Response:
        """Sends one frame, as the whole body or as the one file of a multipart form."""
        digest = access.bearer_digest(request.META.get("HTTP_AUTHORIZATION", ""))
        camera, viewpoints = camera_with_digest(digest)
        if not camera or camera.source != "push":
            raise exceptions.AuthenticationFailed("The camera token is wrong or has been replaced.")
        if not camera.is_enabled:
            raise exceptions.PermissionDenied("The camera is disabled.")
        try:
            check_body_size(request, MAX_FRAME_BYTES, "A frame")
        except TooLarge as error:
            camera.report_fault(f"Frame refused: {error}")
            raise
        options = validated(PushOptions, request.query_params) if request.query_params else {}
        is_form = request.content_type.startswith("multipart/")
        body: Any = next(iter(request.FILES.values()), None) if is_form else request.stream
        data = body.read() if body else b""
        receive_frame(camera, data, timezone.now(), options.get("viewpoint"), viewpoints)
        return Response(status=202)
