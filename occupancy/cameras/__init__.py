"""Camera sources, one module each. The CAMERA_SOURCES setting names those in use."""

from django.conf import settings
from django.utils.module_loading import import_string

from occupancy.cameras.base import CameraSource
from occupancy.models import Camera


def source_named(name: str) -> CameraSource:
    source: CameraSource = import_string(settings.CAMERA_SOURCES[name])()
    return source


def source_of(camera: Camera) -> CameraSource:
    return source_named(camera.source)


def polled_sources() -> list[str]:
    return [name for name in settings.CAMERA_SOURCES if source_named(name).is_polled]
