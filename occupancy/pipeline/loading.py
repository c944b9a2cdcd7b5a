"""Loads what a frame needs to know of its camera, at each end of the queue."""

from occupancy.compiled import Argument, Compiled, columns, instance
from occupancy.models import Camera, Lot, Viewpoint

_BULKY = "readings", "ground"
_KEY = Argument("key")
_OWN = columns(Viewpoint, left_out=_BULKY)

_OF_CAMERA = Compiled(Viewpoint.objects.filter(camera=_KEY).values_list(*_OWN))
_ENABLED = Compiled(
    Viewpoint.objects.filter(pk=_KEY, camera__is_enabled=True).values_list(
        *_OWN, *columns(Camera, "camera__"), *columns(Lot, "camera__lot__")
    )
)


def viewpoints_of(camera: Camera) -> list[Viewpoint]:
    viewpoints = [instance(Viewpoint, iter(row), _BULKY) for row in _OF_CAMERA.rows(key=camera.pk)]
    for viewpoint in viewpoints:
        viewpoint.camera = camera
    return viewpoints


def enabled_viewpoint(key: int) -> Viewpoint | None:
    """With its camera and lot."""
    for values in map(iter, _ENABLED.rows(key=key)):
        viewpoint = instance(Viewpoint, values, _BULKY)
        viewpoint.camera = instance(Camera, values)
        viewpoint.camera.lot = instance(Lot, values)
        return viewpoint
    return None
