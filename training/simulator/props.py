"""What stands in a lot besides cars: trees, lamp posts and pillars."""

from dataclasses import dataclass

import numpy as np

from occupancy.vision.arrays import Array
from training.simulator.cars import Colour, Mesh
from training.simulator.plan import place, rectangle


@dataclass(frozen=True)
class Prop:
    centre: tuple[float, float]
    mesh: Mesh
    """In world coordinates."""


def pillar(centre: tuple[float, float], side: float, height: float, colour: Colour) -> Prop:
    quads = _box(centre, side, side, 0, height)
    return _prop(centre, quads, np.tile(colour, (len(quads), 1)))


def lamp_post(centre: tuple[float, float], height: float = 6.0) -> Prop:
    quads = np.concatenate(
        [_box(centre, 0.13, 0.13, 0, height), _box(centre, 0.3, 1.4, height, 0.12)]
    )
    return _prop(centre, quads, np.tile((150.0, 148.0, 146.0), (len(quads), 1)))


def tree(
    centre: tuple[float, float], radius: float, rng: np.random.Generator, leaves: int = 700
) -> Prop:
    """A trunk under clumps of small flat leaves."""
    crown = np.array([*centre, 1.9 + radius])
    clumps = _directions(rng, 12) * radius * 0.6
    outward = _directions(rng, leaves)
    middles = crown + clumps[rng.integers(12, size=leaves)] + outward * radius * 0.42
    along = np.cross(outward, _directions(rng, leaves))
    along *= 0.11 * radius / np.linalg.norm(along, axis=1, keepdims=True)
    across = np.cross(outward, along)
    foliage = middles[:, None] + np.stack([-along, -across, along, across], axis=1)
    green = (
        np.array([48, 112, 72]) * rng.uniform(0.75, 1.25, 3) * rng.uniform(0.7, 1.2, (leaves, 1))
    )
    trunk = _box(centre, 0.25, 0.25, 0, crown[2] - radius / 2)
    colours = np.concatenate([np.tile((48.0, 62.0, 80.0), (len(trunk), 1)), green])
    layers = np.arange(len(colours)) >= len(trunk)
    return Prop(
        centre, Mesh(np.concatenate([trunk, foliage]), colours, np.zeros(len(colours)), layers)
    )


def _directions(rng: np.random.Generator, count: int) -> Array:
    vectors = rng.standard_normal((count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _box(
    centre: tuple[float, float], length: float, width: float, base: float, height: float
) -> Array:
    floor = place(np.column_stack([rectangle(length, width), np.full(4, base)]), centre, 0)
    roof = floor + (0, 0, height)
    walls = [[floor[i - 1], floor[i], roof[i], roof[i - 1]] for i in range(4)]
    return np.array([*walls, roof])


def _prop(centre: tuple[float, float], quads: Array, colours: Array) -> Prop:
    return Prop(centre, Mesh(quads, colours, np.zeros(len(quads)), np.zeros(len(quads))))
