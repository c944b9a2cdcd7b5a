"""Frames from a folder on the server: the newest as they arrive, or all of them in a loop."""

import errno
from bisect import bisect_right
from datetime import datetime
from pathlib import Path
from typing import Any

from rest_framework import serializers

from occupancy.cameras.base import CameraSource, Capture
from occupancy.fetching.folders import frames_in, newest_upload, read_frame_file
from occupancy.models import Camera


class FolderConfig(serializers.Serializer[Any]):
    path = serializers.CharField(max_length=1000)

    def validate_path(self, path: str) -> str:
        if not Path(path).is_absolute():
            raise serializers.ValidationError("Give the folder's full path.")
        return path


class WatchedFolder(CameraSource):
    config_serializer = FolderConfig

    def capture(self, camera: Camera, now: datetime) -> Capture | None:
        return newest_upload(
            Path(camera.config["path"]), camera.cursor, now, camera.reading_lifetime
        )


class ReplayedFolder(CameraSource):
    config_serializer = FolderConfig

    def capture(self, camera: Camera, now: datetime) -> Capture | None:
        paths = frames_in(Path(camera.config["path"]))
        frames = {f"{path.rpartition('/')[2]} {path}": path for path in paths}
        if not (order := sorted(frames)):
            raise FileNotFoundError(
                errno.ENOENT, "the folder holds no frames", camera.config["path"]
            )
        cursor = order[bisect_right(order, camera.cursor) % len(order)]
        return Capture(read_frame_file(frames[cursor]), cursor)
