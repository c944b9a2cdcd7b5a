"""Frames from a folder on the server: the newest as they arrive, or all of them in a loop."""

import errno
from bisect import bisect_right
from datetime import datetime
from pathlib import Path
from typing import Any

from rest_framework import serializers

from occupancy.cameras.base import CameraSource, Capture
from occupancy.models import Camera
from occupancy.vision.frames import FRAME_SUFFIXES, MAX_FRAME_BYTES


class FolderConfig(serializers.Serializer[Any]):
    path = serializers.CharField(max_length=1000)

    def validate_path(self, path: str) -> str:
        if not Path(path).is_absolute():
            raise serializers.ValidationError("Give the folder's full path.")
        return path


class WatchedFolder(CameraSource):
    config_serializer = FolderConfig

    def capture(self, camera: Camera, now: datetime) -> Capture | None:
        # ctime is when the file arrived here; a copy may keep the camera's own mtime.
        arrivals = [(path.stat().st_ctime_ns, path) for path in _frames_in(camera)]
        if not arrivals:
            return None
        arrived_ns, newest = max(arrivals)
        too_old = arrived_ns / 1e9 < (now - camera.reading_lifetime).timestamp()
        cursor = f"{arrived_ns} {newest}"
        return None if too_old or cursor == camera.cursor else Capture(_read(newest), cursor)


class ReplayedFolder(CameraSource):
    config_serializer = FolderConfig

    def capture(self, camera: Camera, now: datetime) -> Capture | None:
        frames = {f"{path.name} {path}": path for path in _frames_in(camera)}
        if not (order := sorted(frames)):
            raise FileNotFoundError(
                errno.ENOENT, "the folder holds no frames", camera.config["path"]
            )
        cursor = order[bisect_right(order, camera.cursor) % len(order)]
        return Capture(_read(frames[cursor]), cursor)


def _frames_in(camera: Camera) -> list[Path]:
    folder = Path(camera.config["path"])
    if not folder.is_dir():
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", str(folder))
    found = folder.rglob("[!.]*")
    return [path for path in found if path.suffix.lower() in FRAME_SUFFIXES and path.is_file()]


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_FRAME_BYTES + 1)
