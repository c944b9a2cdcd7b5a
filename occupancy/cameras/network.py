"""Cameras that the server reads over the network."""

from datetime import datetime
from typing import Any, ClassVar

from rest_framework import serializers

from occupancy.cameras.base import CameraSource, Capture
from occupancy.cameras.credentials import unseal
from occupancy.fetching.addresses import (
    HTTP_SCHEMES,
    MAX_ADDRESS_LENGTH,
    RTSP_SCHEMES,
    Target,
    checked_address,
)
from occupancy.fetching.http_frames import fetch_http_frame
from occupancy.fetching.rtsp_frames import fetch_rtsp_frame
from occupancy.models import Camera
from occupancy.vision.errors import BadInput


class HttpConfig(serializers.Serializer[Any]):
    schemes: ClassVar[tuple[str, ...]] = HTTP_SCHEMES
    url = serializers.CharField(max_length=MAX_ADDRESS_LENGTH)
    verify_tls = serializers.BooleanField(default=True)

    def validate_url(self, url: str) -> str:
        if self.initial_data.keys() & {"username", "password"}:
            raise serializers.ValidationError(
                "Send username and password beside config, not in it."
            )
        try:
            return checked_address(url, self.schemes)
        except BadInput as error:
            raise serializers.ValidationError(str(error)) from None


class RtspConfig(HttpConfig):
    schemes = RTSP_SCHEMES


class HttpCamera(CameraSource):
    """The answer's type tells a snapshot from an MJPEG stream."""

    may_stall = signs_in = True
    config_serializer = HttpConfig

    def capture(self, camera: Camera, now: datetime) -> Capture:
        return Capture(fetch_http_frame(_target(camera)))


class RtspCamera(CameraSource):
    may_stall = signs_in = True
    config_serializer = RtspConfig

    def capture(self, camera: Camera, now: datetime) -> Capture:
        return Capture(fetch_rtsp_frame(_target(camera)))


def _target(camera: Camera) -> Target:
    config = camera.config
    return Target(config["url"], unseal(camera.sealed_credentials), config.get("verify_tls", True))
