"""Labels, the frames they are on, and checking the model's."""

from typing import Any

import numpy as np
from django.db.models import Count
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.api.live_map import CornersField
from occupancy.api.scoped import (
    JPEG,
    Download,
    KeyedSerializer,
    LotAdminViewSet,
    image_response,
    validated,
)
from occupancy.pipeline.states import locked_lot
from occupancy.vision.drawing import crop_jpeg
from occupancy.vision.frames import inspect_frame
from training.formats.dataset import CONDITIONS
from training.labels import collection
from training.labels.checking import ANSWERS, labels_to_check, record_answers
from training.labels.discarding import discard_frame
from training.labels.exporting import WRITERS, export_labels
from training.models import CollectionSettings, Label, Source, Split, TrainingFrame

_MAX_PAGE = 200
_EXPORTS = {
    (200, "application/zip"): bytes,
    (200, "text/csv"): str,
    (200, "application/json"): dict,
}


class FrameSerializer(KeyedSerializer):
    conditions = serializers.ListField(
        child=serializers.ChoiceField(CONDITIONS), max_length=len(CONDITIONS)
    )
    split = serializers.ChoiceField(Split.choices, allow_blank=True, read_only=True)

    class Meta:
        model = TrainingFrame
        fields = ("key", "name", "camera_name", "taken_at", "origin", "split", "conditions")
        read_only_fields = ("name", "camera_name", "taken_at", "origin")


class LabelSerializer(KeyedSerializer):
    frame = FrameSerializer()
    slot = serializers.CharField(source="slot.name", allow_null=True)
    outline = CornersField()

    class Meta:
        model = Label
        fields = ("key", "frame", "slot", "outline", "occupied", "source", "p_occupied")


class AnswerSerializer(serializers.Serializer[Any]):
    key = serializers.IntegerField(min_value=1, max_value=2**62)
    answer = serializers.ChoiceField(
        list(ANSWERS), allow_null=True, help_text="Null undoes an answer."
    )


class AnswersSerializer(serializers.Serializer[Any]):
    answers = serializers.ListField(child=AnswerSerializer(), max_length=_MAX_PAGE)


class CheckOptions(serializers.Serializer[Any]):
    count = serializers.IntegerField(default=24, min_value=1, max_value=_MAX_PAGE)


class ExportOptions(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(list(WRITERS), default="csv")
    images = serializers.BooleanField(
        default=True, help_text="A zip with the frames, or the label file alone."
    )


class CollectionSerializer(serializers.ModelSerializer[CollectionSettings]):
    class Meta:
        model = CollectionSettings
        fields = ("budget_mb",)


class SummarySerializer(serializers.Serializer[Any]):
    free = serializers.IntegerField(help_text="Labels from people and uploads.")
    occupied = serializers.IntegerField()
    by_source = serializers.DictField(child=serializers.IntegerField())
    frames = serializers.IntegerField()
    collected_mb = serializers.FloatField()
    budget_mb = serializers.IntegerField()


@extend_schema(tags=["training"])
class Labels(LotAdminViewSet, mixins.ListModelMixin, mixins.RetrieveModelMixin):
    """Every label records its source: a person, an upload or a model."""

    queryset = Label.objects.select_related("frame", "slot")
    serializer_class = LabelSerializer
    lot_path = "frame__lot"

    @extend_schema(responses=SummarySerializer)
    @action(detail=False)
    def summary(self, request: Request, slug: str) -> Response:
        """How many labels the lot has, and how much of its storage budget is used."""
        labels = Label.objects.filter(frame__lot=self.lot).order_by()
        states = dict(labels.by_people().values_list("occupied").annotate(Count("pk")))
        sources = dict(labels.exclude(occupied=None).values_list("source").annotate(Count("pk")))
        return Response(
            {
                "free": states.get(False, 0),
                "occupied": states.get(True, 0),
                "by_source": dict.fromkeys(Source.values, 0) | sources,
                "frames": self.lot.training_frames.count(),
                "collected_mb": round(collection.bytes_collected(self.lot) / 2**20, 1),
                "budget_mb": CollectionSettings.of(self.lot).budget_mb,
            }
        )

    @extend_schema(request=CollectionSerializer, responses=CollectionSerializer)
    @action(detail=False, methods=["put"])
    def budget(self, request: Request, slug: str) -> Response:
        """Sets the storage budget. Frames beyond it go, oldest first, unless labelled."""
        with locked_lot(self.lot.pk) as lot:
            serializer = CollectionSerializer(CollectionSettings.of(lot), data=request.data)
            serializer.is_valid(raise_exception=True)
            serializer.save()
            collection.make_room(lot, 0)
        return Response(serializer.data)

    @extend_schema(parameters=[CheckOptions], responses=LabelSerializer(many=True))
    @action(detail=False, url_path="to-check", pagination_class=None)
    def to_check(self, request: Request, slug: str) -> Response:
        """The model's labels most worth a look: unsure, varied, and no near-duplicates."""
        labels = labels_to_check(self.lot, validated(CheckOptions, request.query_params)["count"])
        return Response(LabelSerializer(labels, many=True).data)

    @extend_schema(
        request=AnswersSerializer,
        responses=inline_serializer(
            "Answered", {"gone": serializers.ListField(child=serializers.IntegerField())}
        ),
    )
    @action(detail=False, methods=["post"])
    def answers(self, request: Request, slug: str) -> Response:
        """Confirms or corrects labels. `gone` lists those whose frames have since been dropped."""
        answers = {
            a["key"]: a["answer"] for a in validated(AnswersSerializer, request.data)["answers"]
        }
        return Response({"gone": record_answers(self.lot, answers, self.user)})

    @extend_schema(parameters=[ExportOptions], responses=_EXPORTS)
    @action(detail=False)
    def export(self, request: Request, slug: str) -> Download:
        """The labels from people and uploads, as CSV or COCO."""
        options = validated(ExportOptions, request.query_params.dict())
        name, file = export_labels(self.lot, options["kind"], options["images"])
        return Download(file, name)

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def crop(self, request: Request, **kwargs: str) -> HttpResponse:
        """The labelled slot, with its outline."""
        label = self.get_object()
        return image_response(crop_jpeg(inspect_frame(label.frame.read()), np.array(label.outline)))


@extend_schema(tags=["training"])
class Frames(
    LotAdminViewSet,
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
):
    """Collected and uploaded frames. Deleting one deletes its labels."""

    queryset = TrainingFrame.objects.all()
    serializer_class = FrameSerializer

    def perform_destroy(self, instance: TrainingFrame) -> None:
        discard_frame(instance)

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def image(self, request: Request, **kwargs: str) -> HttpResponse:
        """The whole frame."""
        frame = inspect_frame(self.get_object().read())
        return image_response(frame.data, frame.media_type)
