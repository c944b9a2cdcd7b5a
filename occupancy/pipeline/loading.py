"""Loads what a frame needs to know of its camera, at each end of the queue."""

from collections.abc import Iterator
from typing import Any

from django.db.models import CharField

from occupancy.compiled import Argument, Compiled, columns, instance
from occupancy.models import Camera, Lot, Viewpoint

_BULKY = "readings", "ground"
_KEY = Argument("key")
_OWN = columns(Viewpoint, left_out=_BULKY)

_OF_CAMERA = Compiled(Viewpoint.objects.filter(camera=_KEY).values_list(*_OWN))
_OF_TOKEN = Compiled(
    Camera.objects.filter(token_digest=Argument("digest", CharField))
    .order_by("viewpoints")
    .values_list(*columns(Camera), "viewpoints", *columns(Viewpoint, "viewpoints__", _BULKY))
)
_ENABLED = Compiled(
    Viewpoint.objects.filter(pk=_KEY, camera__is_enabled=True).values_list(
        *_OWN, *columns(Camera, "camera__"), *columns(Lot, "camera__lot__")
    )
)


def viewpoints_of(camera: Camera) -> list[Viewpoint]:
    return [_viewpoint(camera, iter(row)) for row in _OF_CAMERA.rows(key=camera.pk)]


def camera_with_digest(digest: str) -> tuple[Camera | None, list[Viewpoint]]:
    """The camera whose token has this digest, and its viewpoints."""
    camera, viewpoints = None, []
    for values in map(iter, _OF_TOKEN.rows(digest=digest)):
        camera = instance(Camera, values)
        if next(values):
            viewpoints.append(_viewpoint(camera, values))
    return camera, viewpoints


def _viewpoint(camera: Camera, values: Iterator[Any]) -> Viewpoint:
    viewpoint = instance(Viewpoint, values, _BULKY)
    viewpoint.camera = camera
    return viewpoint


def enabled_viewpoint(key: int) -> Viewpoint | None:
    """With its camera and lot."""
    for values in map(iter, _ENABLED.rows(key=key)):
        viewpoint = instance(Viewpoint, values, _BULKY)
        viewpoint.camera = instance(Camera, values)
        viewpoint.camera.lot = instance(Lot, values)
        return viewpoint
    return None
