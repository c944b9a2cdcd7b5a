"""What every camera source provides."""

from datetime import datetime
from typing import Any

from rest_framework import serializers

from occupancy.fetching.outcomes import Capture
from occupancy.models import Camera

__all__ = ["CameraSource", "Capture"]


class CameraSource:
    is_polled = True
    """The server fetches its frames, so only a site administrator may say from where."""
    may_stall = False
    """Its captures get threads of their own, so that no other camera waits for them."""
    signs_in = False
    """It has a `url`, and takes a user name and password."""
    config_serializer: type[serializers.Serializer[Any]] = serializers.Serializer

    def capture(self, camera: Camera, now: datetime) -> Capture | None:
        """The newest frame, or None when there is no new one. Raises OSError when it fails."""
        return None
