"""A lot's bird's-eye plan in metres. It is worked out when read, so stored places always win."""

import math
from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from occupancy.arrangement import Measured, Place, Seen, align, arrange, bend, centres_of
from occupancy.models import Lot, Slot, SlotView, Viewpoint
from occupancy.vision.arrays import Array, Outline
from occupancy.vision.calibration import Calibration
from occupancy.vision.ground import GroundCamera, lengths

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

    def distance_m(self, other: Spot) -> float:
        apart = math.hypot(*(self.outline - other.outline).sum(axis=0)) / len(self.outline)
        return apart if self.level == other.level else math.inf


class LotPlan:
    def __init__(self, lot: Lot) -> None:
        self.outlines: dict[int, Outline] = {}
        """By slot key."""
        self.places: dict[int, tuple[int, Place]] = {}
        """By viewpoint key: its level, and where its camera stands."""
        self.views: dict[int, dict[int, Any]] = defaultdict(dict)
        """By viewpoint key, then slot key: outlines in 0-1 image coordinates."""
        self._cameras: dict[int, GroundCamera] = {}
        self._measured: dict[int, Measured] = {}
        self._anchors_by_view: dict[int, tuple[Array, Array, Array]] = {}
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

    def locate(self, viewpoint: int, footprints: ArrayLike) -> list[Spot | None]:
        """Where each quad on a viewpoint's ground, given in 0-1, lies among the plan's slots."""
        quads = np.reshape(footprints, (-1, 4, 2))
        spots: list[Spot | None] = [None] * len(quads)
        if not ((view := self._measured.get(viewpoint)) and view.outlines):
            return spots
        ground = _seen_from_above(self._cameras[viewpoint], quads)
        is_on_ground = np.isfinite(ground).all(axis=(1, 2))
        own, on_plan, levels = self._anchors(viewpoint)
        nearest = levels[lengths(own - ground.mean(axis=1)[:, None]).argmin(axis=1)]
        for level in set(nearest[is_on_ground].tolist()):
            chosen, near = np.flatnonzero(is_on_ground & (nearest == level)), levels == level
            bent = bend(ground[chosen], own[near], on_plan[near], self.places[viewpoint][1])
            for index, outline in zip(chosen.tolist(), bent, strict=True):
                spots[index] = Spot(level, outline)
        return spots

    def _lay_out(self, lot: Lot, placed: dict[int, dict[int, Outline]]) -> None:
        columns = "pk", "frame_width", "frame_height"
        stored = "calibration__result", "calibration__hints", "calibration__place"
        rows = Viewpoint.objects.filter(camera__lot=lot).values_list(*columns, *stored)
        sizes, main_levels = {}, {}
        # By level, then viewpoint key: the slots that it sees there.
        seen: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for key, width, height, result, hints, place in rows:
            sizes[key] = (width, height) if width else SIZE_BEFORE_ANY_FRAME
            for slot in self.views[key]:
                seen[self._levels[slot]][key].append(slot)
            for level, _ in Counter(self._levels[s] for s in self.views[key]).most_common(1):
                main_levels[key] = level
                if place:
                    self.places[key] = level, Place(**place)
            if camera := settled_camera(result):
                self._cameras[key] = camera
                self._measured[key] = self._measure(key, hints.get("points", []), place)
        for level in set(self._levels.values()):
            on_level = {
                key: view._replace(outlines=outlines)
                for key, slots in seen[level].items()
                if (view := self._measured.get(key))
                if (outlines := {s: view.outlines[s] for s in slots if s in view.outlines})
            }
            aligned, places = align(placed[level], on_level)
            unmeasured = (
                Seen(slot, key, np.array(self.views[key][slot]) * sizes[key])
                for key, slots in seen[level].items()
                for slot in slots
                if slot not in aligned
            )
            self.outlines |= arrange(aligned, unmeasured)
            for key, place in places.items():
                if main_levels[key] == level or key not in self.places:
                    self.places[key] = level, self._measured[key].place or place

    def _measure(self, viewpoint: int, points: list[Any], place: Any) -> Measured:
        camera, polygons = self._cameras[viewpoint], self.views[viewpoint]
        corners = np.array([corner for polygon in polygons.values() for corner in polygon])
        ground = _seen_from_above(camera, corners.reshape(-1, 2))
        is_near = list(np.abs(ground).max(axis=1) < _FURTHEST_M)
        spans = pairwise(accumulate(map(len, polygons.values()), initial=0))
        outlines = {
            slot: ground[start:end]
            for slot, (start, end) in zip(polygons, spans, strict=True)
            if all(is_near[start:end])
        }
        pairs = np.array(points, dtype=np.float64).reshape(-1, 2, 2)
        pairs[:, 0] = _seen_from_above(camera, pairs[:, 0])
        pairs = pairs[np.isfinite(pairs).all(axis=(1, 2))]
        return Measured(outlines, pairs, Place(**place) if place else None)

    def _anchors(self, viewpoint: int) -> tuple[Array, Array, Array]:
        """Its slots' centres on its own ground and on the plan, and their levels."""
        if viewpoint not in self._anchors_by_view:
            own = self._measured[viewpoint].outlines
            levels = np.array([self._levels[slot] for slot in own])
            centres = centres_of(own, own), centres_of(self.outlines, own)
            self._anchors_by_view[viewpoint] = *centres, levels
        return self._anchors_by_view[viewpoint]


def _seen_from_above(camera: GroundCamera, points: Array) -> Array:
    """A camera's y runs ahead, and the plan's runs down the page."""
    return camera.to_ground(points) * (1, -1)
