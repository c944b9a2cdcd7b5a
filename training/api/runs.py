"""Retraining, and choosing among the models that it makes."""

import io
from typing import Any

from django.db import IntegrityError, transaction
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.errors import Conflict
from occupancy.api.scoped import Download, KeyedSerializer, LotAdminViewSet, validated
from occupancy.pipeline.readers import model_bytes
from occupancy.vision.errors import BadInput
from training import versions
from training.api.why import WhyOptions, WhySerializer, why
from training.jobs.dispatch import announce, start
from training.learning.methods.registry import DEFAULT, METHODS, PAPERS
from training.models import Label, ModelVersion, TrainingRun


class RunSerializer(KeyedSerializer):
    version = serializers.IntegerField(source="version.number", allow_null=True)

    class Meta:
        model = TrainingRun
        fields = (
            "key",
            "created_at",
            "status",
            "progress",
            "report",
            "error",
            "version",
            "method",
            "full_schedule",
        )


class RunOptions(serializers.Serializer[Any]):
    method = serializers.ChoiceField(list(METHODS), default=DEFAULT)
    full_schedule = serializers.BooleanField(
        default=False, help_text="A paper's whole schedule, which is meant for a GPU."
    )


class MethodSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    paper = serializers.SerializerMethodField()

    def get_paper(self, method: Any) -> str:
        return PAPERS[method.paper]


@extend_schema(tags=["training"])
class Runs(LotAdminViewSet, mixins.ListModelMixin, mixins.RetrieveModelMixin):
    """Training runs, newest first."""

    queryset = TrainingRun.objects.select_related("version")
    serializer_class = RunSerializer

    @extend_schema(request=RunOptions, responses={202: RunSerializer})
    def create(self, request: Request, slug: str) -> Response:
        """Retrains. The new model goes live by itself only if it is clearly better."""
        options = validated(RunOptions, request.data)
        if not self.lot.training_frames.exists():
            raise BadInput(
                "There are no frames to learn from yet. Upload labels, or let a camera run."
            )
        try:
            with transaction.atomic():
                run = TrainingRun.objects.create(lot=self.lot, author=self.user, **options)
        except IntegrityError:
            raise Conflict("This lot is already being retrained.") from None
        announce(run)
        start(run)
        return Response(RunSerializer(run).data, status=202)

    @extend_schema(responses=MethodSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def methods(self, request: Request, slug: str) -> Response:
        """The methods that a run can train by."""
        return Response(MethodSerializer(list(METHODS.values()), many=True).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, **kwargs: str) -> Response:
        """Stops a run. It leaves no model."""
        if not (run := self.get_object()).cancel():
            raise Conflict("The run has already ended.")
        announce(run)
        return Response(RunSerializer(self.get_object()).data)


class VersionSerializer(serializers.ModelSerializer[ModelVersion]):
    is_active = serializers.SerializerMethodField()
    method = serializers.CharField(source="run.method")

    class Meta:
        model = ModelVersion
        fields = ("number", "run", "created_at", "digest", "is_active", "method")

    def get_is_active(self, version: ModelVersion) -> bool:
        return version.storage_key == self.context["view"].lot.model_key


class ActiveSerializer(serializers.Serializer[Any]):
    active = serializers.IntegerField(
        allow_null=True, help_text="A version's number; null is the shipped model."
    )


@extend_schema(tags=["training"])
class Versions(LotAdminViewSet, mixins.ListModelMixin):
    """The lot's models, newest first. When none is active, the shipped model reads the lot."""

    queryset = ModelVersion.objects.select_related("run")
    serializer_class = VersionSerializer
    lookup_field = lookup_url_kwarg = "number"
    lookup_value_regex = r"\d{1,9}"

    @extend_schema(responses={(200, "application/zip"): bytes})
    @action(detail=True)
    def file(self, request: Request, **kwargs: str) -> Download:
        """The model file, for `classify --model`."""
        version = self.get_object()
        data = io.BytesIO(model_bytes(version.storage_key, version.digest))
        return Download(data, f"{self.lot.slug}-v{version.number}.pwm", "application/zip")

    @extend_schema(request=None, responses=ActiveSerializer)
    @action(detail=True, methods=["post"])
    def promote(self, request: Request, **kwargs: str) -> Response:
        """Makes this version read the lot, from its next frame on."""
        versions.promote(self.lot.pk, self.get_object())
        return self._active()

    @extend_schema(request=None, responses=ActiveSerializer)
    @action(detail=False, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, slug: str) -> Response:
        """Returns to the model that the active one replaced."""
        versions.roll_back(self.lot.pk)
        return self._active()

    @extend_schema(request=None, responses=ActiveSerializer)
    @action(detail=False, methods=["post"], url_path="use-shipped")
    def use_shipped(self, request: Request, slug: str) -> Response:
        """Returns to the shipped model."""
        versions.promote(self.lot.pk, None)
        return self._active()

    @extend_schema(parameters=[WhyOptions], responses=WhySerializer)
    @action(detail=False)
    def why(self, request: Request, slug: str) -> Response:
        """What a model makes of a stored crop: feature maps, the most telling one, a heat map."""
        options = validated(WhyOptions, request.query_params)
        if not (label := Label.objects.filter(frame__lot=self.lot, pk=options["label"]).first()):
            raise NotFound("There is no such crop. Its frame may have made way for newer ones.")
        version = self.get_queryset().filter(number=options["version"]).first()
        if options["version"] and not version:
            raise NotFound("There is no such version.")
        return Response(WhySerializer(why(label, version)).data)

    def _active(self) -> Response:
        self.lot.refresh_from_db()
        return Response({"active": getattr(versions.active_version(self.lot), "number", None)})
