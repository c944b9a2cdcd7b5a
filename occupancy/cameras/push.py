"""A camera that sends its own frames over HTTP."""

from occupancy.cameras.base import CameraSource


class PushSource(CameraSource):
    is_polled = False
