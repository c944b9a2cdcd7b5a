"""The hours of no-parking zones. A layout's zones have no names, so each is known by its shape."""

from collections.abc import Iterator
from datetime import datetime
from typing import TypedDict

import numpy as np

from occupancy.models import Lot, Viewpoint, ZoneHours
from occupancy.schedules import Schedule, is_active
from occupancy.vision.outlines import overlap

Polygon = list[list[float]]
_SAME_ZONE_OVERLAP = 0.25


class Zone(TypedDict):
    polygon: Polygon
    schedule: Schedule


def zones_of(viewpoint: Viewpoint) -> list[Zone]:
    """In the layout's order. Zones that were only moved or reshaped keep their schedules."""
    polygons: list[Polygon] = viewpoint.ground.get("no_parking", [])
    known = viewpoint.zone_hours.zones if polygons and hasattr(viewpoint, "zone_hours") else []
    schedules = {str(zone["polygon"]): zone["schedule"] for zone in known}
    gone = [zone for zone in known if zone["polygon"] not in polygons]
    new = [polygon for polygon in polygons if str(polygon) not in schedules]
    schedules |= {str(polygon): zone["schedule"] for zone, polygon in _successors(gone, new)}
    return [Zone(polygon=polygon, schedule=schedules.get(str(polygon))) for polygon in polygons]


def _successors(gone: list[Zone], new: list[Polygon]) -> Iterator[tuple[Zone, Polygon]]:
    """By their order where that can tell, as after a realignment, and else by their overlap."""
    if len(gone) == len(new):
        yield from zip(gone, new, strict=True)
    elif gone:
        for polygon in new:
            shares = [overlap(np.array(zone["polygon"]), np.array(polygon)) for zone in gone]
            if max(shares) >= _SAME_ZONE_OVERLAP:
                yield gone[shares.index(max(shares))], polygon


def resting_zones(viewpoint: Viewpoint, now: datetime) -> list[bool]:
    """Whether each zone is outside its hours."""
    local = now.astimezone(viewpoint.camera.lot.zone)
    return [not is_active(zone["schedule"], local) for zone in zones_of(viewpoint)]


def follow_edits(lot: Lot) -> None:
    """After each edit, so that the shapes are never more than one edit behind."""
    for hours in ZoneHours.objects.filter(viewpoint__camera__lot=lot).select_related("viewpoint"):
        if (zones := zones_of(hours.viewpoint)) != hours.zones:
            ZoneHours.objects.filter(pk=hours.pk).update(zones=zones)
