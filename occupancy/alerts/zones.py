"""The hours of no-parking zones. A layout's zones have no names, so each is known by its shape."""

from datetime import datetime
from typing import TypedDict

from occupancy.models import Lot, Viewpoint, ZoneHours
from occupancy.schedules import Schedule, is_active

Polygon = list[list[float]]


class Zone(TypedDict):
    polygon: Polygon
    schedule: Schedule


def zones_of(viewpoint: Viewpoint) -> list[Zone]:
    """In the layout's order. Zones that were only moved or reshaped keep their schedules."""
    polygons: list[Polygon] = viewpoint.ground.get("no_parking", [])
    known = viewpoint.zone_hours.zones if polygons and hasattr(viewpoint, "zone_hours") else []
    schedules = {str(zone["polygon"]): zone["schedule"] for zone in known}
    shapes = list(map(str, polygons))
    kept = schedules.keys() & shapes
    gone, new = ([shape for shape in each if shape not in kept] for each in (schedules, shapes))
    if len(gone) == len(new):
        schedules |= {now: schedules[before] for before, now in zip(gone, new, strict=True)}
    return [Zone(polygon=polygon, schedule=schedules.get(str(polygon))) for polygon in polygons]


def resting_zones(viewpoint: Viewpoint, now: datetime) -> list[bool]:
    """Whether each zone is outside its hours."""
    local = now.astimezone(viewpoint.camera.lot.zone)
    return [not is_active(zone["schedule"], local) for zone in zones_of(viewpoint)]


def follow_edits(lot: Lot) -> None:
    """After each edit, so that the shapes are never more than one edit behind."""
    for hours in ZoneHours.objects.filter(viewpoint__camera__lot=lot).select_related("viewpoint"):
        if (zones := zones_of(hours.viewpoint)) != hours.zones:
            ZoneHours.objects.filter(pk=hours.pk).update(zones=zones)
