"""Layouts in other tools' formats, in and out."""

import io
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.live_map import CornersField
from occupancy.api.scoped import Download, LotScopedViewSet, validated
from occupancy.api.wire import form_parser
from occupancy.editing import layout_of
from occupancy.models import Viewpoint
from occupancy.vision.errors import BadInput
from occupancy.vision.layout import parse_layout
from training.formats.layouts import WRITERS, read_layout

_MAX_UPLOAD_BYTES = 16 * 2**20


class LayoutUploadSerializer(serializers.Serializer[Any]):
    files = serializers.ListField(
        child=serializers.FileField(),
        allow_empty=False,
        help_text="A layout or label file, with its picture if that is not the frame's size.",
    )


class FoundSlotSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="slot", help_text="Empty where the file gives no name.")
    polygon = CornersField(source="outline")


class FoundLayoutSerializer(serializers.Serializer[Any]):
    format = serializers.CharField()
    slots = FoundSlotSerializer(many=True)
    area = CornersField(allow_null=True)
    no_parking = serializers.ListField(child=CornersField())
    notes = serializers.ListField(child=serializers.CharField())


class LayoutExportOptions(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(list(WRITERS), default="parkweb")


@extend_schema(tags=["editor"])
class LayoutFiles(LotScopedViewSet):
    queryset = Viewpoint.objects.defer("readings")
    lot_path = "camera__lot"
    parser_classes = (form_parser(_MAX_UPLOAD_BYTES, "A layout with its picture"),)

    @extend_schema(request=LayoutUploadSerializer, responses=FoundLayoutSerializer)
    @action(detail=True, methods=["post"], url_path="layout/convert")
    def convert(self, request: Request, **kwargs: str) -> Response:
        """Reads the outlines out of a layout or label file, storing nothing."""
        viewpoint = self.get_object()
        uploads = validated(LayoutUploadSerializer, request.data)["files"]
        size = viewpoint.frame_width, viewpoint.frame_height
        found = read_layout({upload.name: upload.read() for upload in uploads}, size)
        return Response(FoundLayoutSerializer(found).data)

    @extend_schema(parameters=[LayoutExportOptions], responses=OpenApiTypes.ANY)
    @action(detail=True, url_path="layout/export")
    def export(self, request: Request, slug: str, **kwargs: str) -> Download:
        """The saved layout as a file. Pixels are those of the latest frame."""
        viewpoint = self.get_object()
        kind = validated(LayoutExportOptions, request.query_params)["kind"]
        size = viewpoint.frame_width, viewpoint.frame_height
        if kind != "parkweb" and not all(size):
            raise BadInput("this format is in pixels, so it needs a frame from the camera first")
        content = WRITERS[kind](parse_layout(layout_of(viewpoint)), size)
        return Download(io.BytesIO(content), f"{slug}-{viewpoint.pk}-{kind}.json")
