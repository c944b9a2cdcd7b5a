"""Possible bays on the ground, and how several hints of one bay add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from occupancy.vision.arrays import Array
from occupancy.vision.boxes import SQUARE, Vehicle
from occupancy.vision.evidence import bay_shapes
from occupancy.vision.ground import rotated
from occupancy.vision.outlines import overlap

_SAME_BAY, _CLASH = 0.45, 0.2
_NEAR_M = 5.0
_SAME_REST_M = 0.9
_BAY_M = 4.8, 2.5
_WIDTHS_M, _LENGTHS_M = (1.7, 4.2), (3.2, 8.0)
_REST_SCORE = 0.3


@dataclass(frozen=True)
class Candidate:
    quad: Array
    """(4, 2) in metres."""
    score: float

    @cached_property
    def centre(self) -> Array:
        return self.quad.mean(axis=0)

    @cached_property
    def shape(self) -> tuple[float, float, Array]:
        """Width, length and long axis."""
        width, length, axis = bay_shapes(self.quad[None])
        return width[0], length[0], axis[0]

    @property
    def is_bay_sized(self) -> bool:
        width, length, _ = self.shape
        return _WIDTHS_M[0] < width < _WIDTHS_M[1] and _LENGTHS_M[0] < length < _LENGTHS_M[1]


def _near_lists(
    things: Sequence[Candidate | Vehicle], within_m: float = _NEAR_M
) -> list[list[int]]:
    tree = KDTree(np.array([thing.centre for thing in things]).reshape(-1, 2))
    return tree.query_ball_tree(tree, within_m)


def without_clashes(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Where two overlap, the surer stays."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    kept: set[int] = set()
    for index, near in enumerate(_near_lists(ranked)):
        if all(overlap(ranked[index].quad, ranked[i].quad) < _CLASH for i in near if i in kept):
            kept.add(index)
    return [ranked[index] for index in sorted(kept)]


def combined(*kinds: Sequence[Candidate]) -> list[Candidate]:
    """Hints of one bay become one candidate, shaped by the earliest kind and surer than any."""
    every = [
        candidate
        for kind in kinds
        for candidate in without_clashes([c for c in kind if c.is_bay_sized])
    ]
    merged, used = [], set[int]()
    for index, near in enumerate(_near_lists(every)):
        if index not in used:
            same = {i for i in near if overlap(every[index].quad, every[i].quad) > _SAME_BAY} - used
            used |= same
            doubt = np.prod([1 - every[i].score for i in same])
            merged.append(Candidate(every[index].quad, float(1 - doubt)))
    return merged


def resting_places(frames: Sequence[Sequence[Vehicle]]) -> list[Candidate]:
    """A bay around each spot where vehicles stand, surer the more frames show one there."""
    vehicles = [vehicle for frame in frames for vehicle in frame]
    centres = np.array([vehicle.centre for vehicle in vehicles]).reshape(-1, 2)
    turns = np.exp(2j * np.array([vehicle.heading for vehicle in vehicles]))
    places, used = [], set[int]()
    for group in sorted(_near_lists(vehicles, _SAME_REST_M), key=len, reverse=True):
        if used.isdisjoint(group) and (len(group) > 1 or len(frames) < 3):
            used.update(group)
            quad = rotated(SQUARE * _BAY_M / 2, np.angle(turns[group].sum()) / 2)
            score = _REST_SCORE * (1.8 - 0.8 * len(group) ** -0.5)
            places.append(Candidate(quad + centres[group].mean(axis=0), score))
    return places
