"""Gives slots a place on a level's map: from calibrated cameras, or else from the image.

The map is in metres right and down. Points are complex numbers where that makes turning them short.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.outlines import area_of

_SLOT_AREA_M2 = 12.5
_GAP_M = 5.0
# Anchors must spread over several metres to say anything about scale.
_SCALE_PRIOR_M2 = 50.0
_NEIGHBOURHOOD_M = 3.0
_ROW_SAMPLES = 200


class Seen(NamedTuple):
    slot: int
    viewpoint: int
    outline_px: Outline


class Place(NamedTuple):
    """Where a camera stands on the map."""

    x: float
    y: float
    heading_deg: float
    """Clockwise from the top of the map."""


class Measured(NamedTuple):
    """A calibrated viewpoint's own map, with the camera at the origin and looking up the page."""

    outlines: dict[int, Outline]
    points: Array
    """(pairs, 2, 2): points that an admin matched, on this map and on the level's."""
    place: Place | None


class _Motion(NamedTuple):
    turn: complex
    shift: complex

    def __call__(self, points: Array) -> Array:
        return _points(_complex(points) * self.turn + self.shift)


class _Map:
    """The outlines so far, and the corner below them where the next block may go."""

    def __init__(self, outlines: dict[int, Outline]) -> None:
        self.outlines: dict[int, Outline] = {}
        self._left, self._bottom = np.inf, -np.inf
        self.add(outlines)

    def add(self, outlines: dict[int, Outline]) -> None:
        if outlines:
            self.outlines |= outlines
            xs, ys = _corners(outlines).T
            self._left, self._bottom = min(self._left, xs.min()), max(self._bottom, ys.max())

    @property
    def free_corner(self) -> Array:
        return np.array([self._left, self._bottom + _GAP_M]) if self.outlines else np.zeros(2)


def align(
    placed: dict[int, Outline], views: dict[int, Measured]
) -> tuple[dict[int, Outline], dict[int, Place]]:
    """The `placed` outlines with the measured ones fitted to them, and each camera's place."""
    so_far, places = _Map(placed), {}
    # The firmest view goes next. The last of its figures counts its slots that are on the map.
    firmness, seen_from = {}, defaultdict(list)
    for key, view in views.items():
        by_hand = len(view.outlines.keys() & placed.keys())
        firmness[key] = [len(view.points) > 1, by_hand > 1, bool(view.place), by_hand]
        for slot in view.outlines:
            seen_from[slot].append(firmness[key])
    while firmness:
        del firmness[key := max(firmness, key=firmness.__getitem__)]
        motion = _motion_of(view := views[key], placed, so_far)
        new = {slot: o for slot, o in view.outlines.items() if slot not in so_far.outlines}
        so_far.add(_moved(new, motion))
        for figures in (figures for slot in new for figures in seen_from[slot]):
            figures[-1] += 1
        heading_deg = float(np.angle(motion.turn, deg=True))
        places[key] = Place(motion.shift.real, motion.shift.imag, heading_deg)
    return so_far.outlines, places


def centres_of(outlines: dict[int, Outline], slots: Iterable[int]) -> Array:
    chosen = [outlines[slot] for slot in slots]
    sizes = np.array([len(outline) for outline in chosen])
    return np.add.reduceat(np.concatenate(chosen), sizes.cumsum() - sizes) / sizes[:, None]


def bend(outlines: Array, ground: Array, plan: Array, place: Place) -> Array:
    """Moves (count, corners, 2) from a viewpoint's own map as the slots around each were moved.

    `ground` and `plan` are those slots' centres. A hand-drawn plan is true only locally.
    """
    if len(ground) < 2:
        turn = _turn_of(place)
        return _Motion(turn, complex(_complex(plan[0]) - _complex(ground[0]) * turn))(outlines)
    distances = np.linalg.norm(ground - outlines.mean(axis=1)[:, None], axis=-1)
    weights = (distances**2 + _NEIGHBOURHOOD_M**2) ** -3
    turns, shifts = _fits(ground, plan, weights / weights.sum(axis=1, keepdims=True))
    return _points(_complex(outlines) * turns + shifts)


def arrange(placed: dict[int, Outline], seen: Iterable[Seen]) -> dict[int, Outline]:
    """Outlines in metres: the `placed` ones, and below them a block for each viewpoint's others."""
    so_far = _Map(placed)
    blocks: dict[int, dict[int, Outline]] = defaultdict(dict)
    for slot, viewpoint, outline_px in seen:
        blocks[viewpoint][slot] = outline_px
    for block in blocks.values():
        if not (unplaced := {slot: o for slot, o in block.items() if slot not in so_far.outlines}):
            continue
        scale = np.sqrt(_SLOT_AREA_M2 / np.median([area_of(o) + 1 for o in unplaced.values()]))
        origin, corner = _corners(unplaced).min(axis=0), so_far.free_corner
        so_far.add({slot: (o - origin) * scale + corner for slot, o in unplaced.items()})
    return so_far.outlines


def _motion_of(view: Measured, placed: dict[int, Outline], so_far: _Map) -> _Motion:
    if len(view.points) > 1:
        return _fit(view.points[:, 0], view.points[:, 1])
    if len(shared := sorted(view.outlines.keys() & placed.keys())) < 2:
        if view.place:
            return _Motion(_turn_of(view.place), complex(view.place.x, view.place.y))
        shared = sorted(view.outlines.keys() & so_far.outlines.keys())
    if len(shared) > 1:
        return _fit(centres_of(view.outlines, shared), centres_of(so_far.outlines, shared))
    turn = _levelling_turn(centres_of(view.outlines, view.outlines))
    origin = _Motion(turn, 0)(_corners(view.outlines)).min(axis=0)
    return _Motion(turn, complex(*(so_far.free_corner - origin)))


def _fit(source: Array, target: Array) -> _Motion:
    turn, shift = _fits(source, target, np.ones(len(source)))
    return _Motion(turn.item(), shift.item())


def _fits(source: Array, target: Array, weights: Array) -> tuple[Array, Array]:
    """For each row of weights, the least-squares turn and shift, scaled where the points are."""

    def total(terms: Array | float) -> Array:
        return np.sum(weights * terms, axis=-1, keepdims=True)

    p, q = _complex(source), _complex(target)
    p_mean, q_mean = total(p) / total(1), total(q) / total(1)
    product = total(np.conj(p - p_mean) * (q - q_mean))
    scale = (abs(product) + _SCALE_PRIOR_M2) / (total(abs(p - p_mean) ** 2) + _SCALE_PRIOR_M2)
    turn = scale * np.exp(1j * np.angle(product))
    return turn, q_mean - p_mean * turn


def _levelling_turn(centres: Array) -> complex:
    """The smallest turn that makes rows run across or down the page."""
    points = _complex(centres)
    steps = points - points[:_ROW_SAMPLES, None]
    to_neighbour = np.where(steps == 0, np.inf, abs(steps)).argmin(axis=1)
    directions = np.angle(steps[np.arange(len(steps)), to_neighbour])
    return complex(np.exp(-1j * np.angle(np.exp(4j * directions).sum()) / 4))


def _moved(outlines: dict[int, Outline], motion: _Motion) -> dict[int, Outline]:
    """Bays are parallelograms, whatever the hand that outlined them did."""
    slots = [slot for slot, outline in outlines.items() if len(outline) == 4]
    quads = motion(np.array([outlines[slot] for slot in slots]).reshape(-1, 4, 2))
    squared = quads.mean(axis=1, keepdims=True) + (quads - np.roll(quads, 2, axis=1)) / 2
    others = {slot: motion(o) for slot, o in outlines.items() if len(o) != 4}
    return dict(zip(slots, squared, strict=True)) | others


def _corners(outlines: dict[int, Outline]) -> Array:
    return np.concatenate(list(outlines.values()))


def _turn_of(place: Place) -> complex:
    return complex(np.exp(1j * np.radians(place.heading_deg)))


def _complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def _points(numbers: Array) -> Array:
    return np.stack([numbers.real, numbers.imag], axis=-1)
