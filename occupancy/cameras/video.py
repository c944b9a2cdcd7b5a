"""An uploaded video file, played in a loop."""

import secrets
from datetime import datetime
from functools import partial
from typing import Any

from django.core.files.storage import default_storage, storages
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from rest_framework import serializers

from occupancy.cameras.base import CameraSource, Capture
from occupancy.fetching.outcomes import CaptureFailed
from occupancy.fetching.videos import frame_of_video
from occupancy.models import Camera
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame

MAX_VIDEO_BYTES = 2 * 2**30


class VideoConfig(serializers.Serializer[Any]):
    speed = serializers.FloatField(default=1, min_value=0.01, max_value=10_000)


class UploadedVideo(CameraSource):
    may_stall = True
    config_serializer = VideoConfig

    def capture(self, camera: Camera, now: datetime) -> Capture | None:
        if not camera.video_key:
            return None
        played_s = max((now - camera.configured_at).total_seconds(), 0)
        with storages["ranged"].open(camera.video_key) as file:
            return Capture(frame_of_video(file, played_s * camera.config.get("speed", 1)))


def replace_video(camera: Camera, upload: UploadedFile[bytes]) -> None:
    """The old video stays unless the new one gives a frame."""
    try:
        inspect_frame(frame_of_video(upload.open(), 0))
    except CaptureFailed as error:
        raise BadInput(str(error)) from None
    key = default_storage.save(f"{camera.lot.storage_folder}/videos/{secrets.token_hex(8)}", upload)
    discard_video(camera)
    camera.video_key = key
    camera.configured_at = camera.next_capture_at = timezone.now()
    camera.save(update_fields=["video_key", "configured_at", "next_capture_at"])


def discard_video(camera: Camera) -> None:
    if camera.video_key:
        transaction.on_commit(partial(default_storage.delete, camera.video_key))
