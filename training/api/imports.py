"""Uploading labels: preview, then confirm."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.errors import Conflict
from occupancy.api.scoped import (
    JPEG,
    InLotField,
    KeyedSerializer,
    LotAdminViewSet,
    stored_image_response,
    validated,
)
from occupancy.api.wire import form_parser
from occupancy.models import Viewpoint
from training.jobs.dispatch import start
from training.labels import uploads
from training.labels.importing import overlay_key
from training.models import LabelImport, Status


class UploadSerializer(serializers.Serializer[Any]):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        help_text="Zips, images and label files.",
    )
    viewpoint = InLotField(
        Viewpoint,
        "camera__lot",
        required=False,
        allow_null=True,
        help_text="Needed only for slots given by name alone.",
    )


class ImportSerializer(KeyedSerializer):
    class Meta:
        model = LabelImport
        fields = (
            "key",
            "name",
            "created_at",
            "status",
            "is_confirmed",
            "progress",
            "report",
            "error",
        )


@extend_schema(tags=["training"])
class Imports(
    LotAdminViewSet, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin
):
    """When `status` is `done`, `report` is the preview, or what was stored if `is_confirmed`."""

    queryset = LabelImport.objects.all()
    serializer_class = ImportSerializer
    parser_classes = (form_parser(uploads.MAX_UPLOAD_BYTES, "An upload"),)

    @extend_schema(request=UploadSerializer, responses={202: ImportSerializer})
    def create(self, request: Request, slug: str) -> Response:
        """Uploads labels in any known format. Nothing is imported until you confirm the preview."""
        given = validated(UploadSerializer, request.data, view=self)
        job = uploads.receive_upload(self.lot, self.user, given["files"], given.get("viewpoint"))
        start(job)
        return Response(ImportSerializer(job).data, status=202)

    def perform_destroy(self, instance: LabelImport) -> None:
        uploads.discard(instance)

    @extend_schema(request=None, responses={202: ImportSerializer})
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, **kwargs: str) -> Response:
        """Imports the previewed labels: all of the accepted rows, or none."""
        previewed = self.get_queryset().filter(
            pk=self.get_object().pk, status=Status.DONE, is_confirmed=False
        )
        if not previewed.update(
            status=Status.QUEUED, is_confirmed=True, touched_at=None, progress={}
        ):
            raise Conflict("Only a finished preview can be confirmed, and only once.")
        start(job := self.get_object())
        return Response(ImportSerializer(job).data, status=202)

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path=r"overlays/(?P<number>\d)")
    def overlay(self, request: Request, number: str, **kwargs: str) -> HttpResponse:
        """One of the preview's frames with its labels drawn, counting from 0."""
        return stored_image_response(overlay_key(self.get_object(), int(number)))
