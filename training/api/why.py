"""The "why" view's request and answer."""

import threading
from typing import TYPE_CHECKING, Any

import cv2
from rest_framework import serializers

from occupancy.api.scoped import data_url
from occupancy.pipeline.readers import model_bytes
from occupancy.vision.arrays import Image
from occupancy.vision.frames import inspect_frame
from occupancy.vision.model_file import ModelFile
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import pixels_for
from training.models import Label, ModelVersion

if TYPE_CHECKING:
    from training.learning.explaining import Explanation

# The largest networks take gigabytes to open, so a process opens one at a time.
_TURN = threading.Lock()


class WhyOptions(serializers.Serializer[Any]):
    label = serializers.IntegerField(min_value=1, max_value=2**62, help_text="The crop's key.")  # type: ignore[assignment]
    version = serializers.IntegerField(
        default=None, min_value=1, max_value=10**9, help_text="Left out, the shipped model."
    )


class PictureField(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(help_text="A PNG, as a data URL.")

    def to_representation(self, value: Image | str) -> str:
        png = cv2.imencode(".png", value)[1].tobytes()  # type: ignore[arg-type]
        return data_url(png, "image/png")


class LookSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    p_occupied = serializers.FloatField()
    channels = serializers.IntegerField()
    telling_channel = serializers.IntegerField(help_text="Counted from 0.")
    crop = PictureField()
    heat_map = PictureField()
    telling_map = PictureField()
    feature_maps = PictureField()


class WhySerializer(serializers.Serializer[Any]):
    p_occupied = serializers.FloatField()
    networks = LookSerializer(many=True)
    no_maps = serializers.CharField(allow_null=True, help_text="Why `networks` is empty.")


def why(label: Label, version: ModelVersion | None) -> Explanation:
    from training.learning.explaining import explain

    # Some methods read a slot together with its neighbours.
    others = label.frame.labels.exclude(pk=label.pk).values_list("outline", flat=True)
    outlines = Outlines([label.outline, *others])
    frame = inspect_frame(label.frame.read())
    stored = (version.storage_key, version.digest) if version else ("", "")
    with _TURN:
        model = ModelFile.from_bytes(model_bytes(*stored))
        return explain(model, pixels_for(model, frame, outlines), outlines, 0)
