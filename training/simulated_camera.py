"""The simulator as a camera source."""

from datetime import datetime
from typing import Any

from rest_framework import serializers

from occupancy.cameras.base import CameraSource, Capture
from occupancy.models import Camera
from occupancy.vision.frames import encode_jpeg
from training.simulator.demo_lot import CAMERAS, demo_frame


class SimulatorConfig(serializers.Serializer[Any]):
    view = serializers.ChoiceField(list(CAMERAS))


class SimulatedCamera(CameraSource):
    config_serializer = SimulatorConfig

    def capture(self, camera: Camera, now: datetime) -> Capture:
        return Capture(encode_jpeg(demo_frame(camera.config["view"], now.timestamp())))
