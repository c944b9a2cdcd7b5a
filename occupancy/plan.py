"""A lot's bird's-eye plan in metres. It is worked out when read, so stored places always win."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from occupancy.arrangement import Measured, Place, Seen, align, arrange, bend
from occupancy.models import Lot, Slot, SlotView, Viewpoint
from occupancy.vision.arrays import Array, Outline
from occupancy.vision.calibration import Calibration
from occupancy.vision.ground import GroundCamera

MAX_PLAN_M = 100_000
SIZE_BEFORE_ANY_FRAME = (1280, 720)
# Near the horizon a pixel is many metres, so an outline there tells nothing.
_FURTHEST_M = 1000


def settled_camera(result: Any) -> GroundCamera | None:
    """From a stored calibration, which may be a moment behind an edit."""
    calibration = Calibration.model_validate(result or {"camera": None})
    return None if calibration.doubt else calibration.camera


class Spot(NamedTuple):
    level: int
    outline: Outline

    def distance_m(self, other: "Spot") -> float:
        apart = np.linalg.norm(self.outline.mean(axis=0) - other.outline.mean(axis=0))
        return float(apart) if self.level == other.level else np.inf


class _Anchors(NamedTuple):
    """A viewpoint's slots: their centres on its own ground and on the plan, and their levels."""

    ground: Array
    plan: Array
    levels: Array


class LotPlan:
    def __init__(self, lot: Lot) -> None:
        self.outlines: dict[int, Outline] = {}
        """By slot key."""
        self.places: dict[int, tuple[int, Place]] = {}
        """By viewpoint key: its level, and where its camera stands."""
        self.views: dict[int, dict[int, Any]] = defaultdict(dict)
        """By viewpoint key, then slot key: outlines in 0-1 image coordinates."""
        self._cameras: dict[int, GroundCamera] = {}
        self._anchors: dict[int, _Anchors] = {}
        self._levels: dict[int, int] = {}
        placed: dict[int, dict[int, Outline]] = defaultdict(dict)
        slots = Slot.objects.in_use().filter(lot=lot)
        for key, level, outline in slots.values_list("pk", "level", "plan_outline"):
            self._levels[key] = level
            if outline:
                placed[level][key] = np.array(outline)
        self.placed = {key for on_level in placed.values() for key in on_level}
        views = SlotView.objects.filter(viewpoint__camera__lot=lot)
        for viewpoint, slot, outline in views.values_list("viewpoint", "slot", "outline"):
            if slot in self._levels:
                self.views[viewpoint][slot] = outline
        self._lay_out(lot, placed)

    def drawn(self, slot: int) -> list[list[float]] | None:
        return self.outlines[slot].round(2).tolist() if slot in self.outlines else None

    def locate(self, viewpoint: int, footprint: Outline) -> Spot | None:
        """Where something on a viewpoint's ground, given in 0-1, lies among the plan's slots."""
        if not (anchors := self._anchors.get(viewpoint)):
            return None
        ground = _seen_from_above(self._cameras[viewpoint], footprint)
        if not np.isfinite(ground).all():
            return None
        nearest = np.linalg.norm(anchors.ground - ground.mean(axis=0), axis=1).argmin()
        level = int(anchors.levels[nearest])
        on_level = anchors.levels == level
        place = self.places[viewpoint][1]
        return Spot(level, bend(ground, anchors.ground[on_level], anchors.plan[on_level], place))

    def _lay_out(self, lot: Lot, placed: dict[int, dict[int, Outline]]) -> None:
        columns = "pk", "frame_width", "frame_height"
        stored = "calibration__result", "calibration__hints", "calibration__place"
        rows = Viewpoint.objects.filter(camera__lot=lot).values_list(*columns, *stored)
        measured: dict[int, Measured] = {}
        seen: dict[int, list[Seen]] = defaultdict(list)
        main_levels = {}
        for key, width, height, result, hints, place in rows:
            size = (width, height) if width else SIZE_BEFORE_ANY_FRAME
            for slot, outline in self.views[key].items():
                seen[self._levels[slot]].append(Seen(slot, key, np.array(outline) * size))
            for level, _ in Counter(map(self._levels.get, self.views[key])).most_common(1):
                main_levels[key] = level
                if place:
                    self.places[key] = level or 0, Place(**place)
            if camera := settled_camera(result):
                self._cameras[key] = camera
                measured[key] = self._measure(key, hints.get("points", []), place)
        for level in set(self._levels.values()):
            on_level = {
                key: view._replace(outlines=outlines)
                for key, view in measured.items()
                if (outlines := self._on_level(view.outlines, level))
            }
            outlines, places = align(placed[level], on_level)
            self.outlines |= arrange(outlines, seen[level])
            for key, place in places.items():
                if main_levels[key] == level or key not in self.places:
                    self.places[key] = level, measured[key].place or place
        self._anchors = {key: self._anchors_of(m) for key, m in measured.items() if m.outlines}

    def _on_level(self, outlines: dict[int, Outline], level: int) -> dict[int, Outline]:
        return {slot: o for slot, o in outlines.items() if self._levels[slot] == level}

    def _measure(self, viewpoint: int, points: list[Any], place: Any) -> Measured:
        camera, polygons = self._cameras[viewpoint], self.views[viewpoint]
        corners = np.array([corner for polygon in polygons.values() for corner in polygon])
        ground = _seen_from_above(camera, corners.reshape(-1, 2))
        parts = np.split(ground, np.cumsum([len(polygon) for polygon in polygons.values()]))
        outlines = {
            slot: outline
            for slot, outline in zip(polygons, parts, strict=False)
            if (np.abs(outline) < _FURTHEST_M).all()
        }
        pairs = np.array(points, dtype=np.float64).reshape(-1, 2, 2)
        pairs[:, 0] = _seen_from_above(camera, pairs[:, 0])
        pairs = pairs[np.isfinite(pairs).all(axis=(1, 2))]
        return Measured(outlines, pairs, Place(**place) if place else None)

    def _anchors_of(self, view: Measured) -> _Anchors:
        return _Anchors(
            np.array([outline.mean(axis=0) for outline in view.outlines.values()]),
            np.array([self.outlines[slot].mean(axis=0) for slot in view.outlines]),
            np.array([self._levels[slot] for slot in view.outlines]),
        )


def _seen_from_above(camera: GroundCamera, points: Array) -> Array:
    """A camera's y runs ahead, and the plan's runs down the page."""
    return camera.to_ground(points) * (1, -1)
