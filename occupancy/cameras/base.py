"""What every camera source provides."""

from datetime import datetime
from typing import Any, NamedTuple

from rest_framework import serializers

from occupancy.models import Camera


class Capture(NamedTuple):
    data: bytes
    cursor: str = ""
    """Handed back as `camera.cursor` at the next capture."""


class CameraSource:
    is_polled = True
    """The server fetches its frames, so only a site administrator may say from where."""
    config_serializer: type[serializers.Serializer[Any]] = serializers.Serializer

    def capture(self, camera: Camera, now: datetime) -> Capture | None:
        """The newest frame, or None when there is no new one. Raises OSError when it fails."""
        return None
