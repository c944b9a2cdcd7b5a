"""Builds car bodies of several shapes as meshes of coloured quads."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from occupancy.vision.arrays import Array
from training.simulator.plan import place, rectangle

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Shape:
    size: tuple[float, float, float]
    """Length, width and height in metres."""
    cabin: tuple[float, float, float, float]
    """Shares of the length from the tail: rear window's foot, roof's ends, windscreen's foot."""
    waist: float
    """The share of the height below the windows."""
    glazed_from: float = 0.0
    """Side windows start at this share of the length."""


SHAPES = {
    "saloon": Shape((4.6, 1.8, 1.44), (0.13, 0.29, 0.57, 0.74), 0.66),
    "hatchback": Shape((4.05, 1.75, 1.47), (0.04, 0.17, 0.57, 0.77), 0.64),
    "estate": Shape((4.65, 1.8, 1.48), (0.03, 0.12, 0.57, 0.74), 0.64),
    "suv": Shape((4.55, 1.88, 1.7), (0.03, 0.11, 0.59, 0.74), 0.65),
    "city": Shape((3.5, 1.62, 1.5), (0.03, 0.13, 0.60, 0.82), 0.62),
    "van": Shape((5.0, 1.95, 2.1), (0.021, 0.04, 0.74, 0.87), 0.56, glazed_from=0.55),
    "pickup": Shape((5.15, 1.88, 1.78), (0.34, 0.38, 0.63, 0.75), 0.64),
}
_SHAPE_SHARES = (0.24, 0.24, 0.13, 0.19, 0.08, 0.08, 0.04)
_PAINTS: dict[Colour, float] = {
    (238, 238, 236): 0.22,
    (182, 180, 176): 0.16,
    (104, 100, 97): 0.14,
    (30, 27, 26): 0.18,
    (95, 50, 28): 0.07,
    (170, 98, 40): 0.04,
    (34, 32, 178): 0.07,
    (36, 28, 100): 0.04,
    (62, 82, 44): 0.03,
    (140, 168, 184): 0.03,
    (40, 180, 228): 0.02,
}
_TYRE: Colour = (20, 20, 21)
_HUB: Colour = (150, 150, 150)
_HEADLAMP: Colour = (235, 232, 220)
_TAIL_LAMP: Colour = (28, 24, 150)
_MATT, _PAINT_GLOSS, _GLASS_GLOSS = 0.0, 0.55, 1.0
# The strips of a cross-section, from the sill up to the middle of the roof.
_SILL, _DOOR, _SHOULDER, _WINDOW, _RAIL, _ROOF_SIDE, _ROOF_MIDDLE = range(7)


@dataclass(frozen=True)
class Mesh:
    quads: Array
    """(faces, 4, 3), anticlockwise seen from outside."""
    colours: Array
    gloss: Array
    layers: Array
    """Lower layers are painted first; within one, farther faces are."""


@dataclass(frozen=True)
class Car:
    mesh: Mesh
    """Facing east, centred on the origin."""
    size: tuple[float, float, float]


@dataclass(frozen=True)
class PlacedCar:
    car: Car
    centre: tuple[float, float]
    heading: float

    @property
    def quads(self) -> Array:
        return place(self.car.mesh.quads, self.centre, self.heading)

    @property
    def footprint(self) -> Array:
        return place(rectangle(*self.car.size[:2]), self.centre, self.heading)

    def touches(self, other: PlacedCar) -> bool:
        if math.dist(self.centre, other.centre) > (self.car.size[0] + other.car.size[0]) * 0.55:
            return False
        own, others = (car.footprint.astype(np.float32) for car in (self, other))
        return cv2.intersectConvexConvex(own, others)[0] > 0


Face = tuple[Array, Colour, float, int]


def random_paint(rng: np.random.Generator) -> Colour:
    base = np.array(list(_PAINTS))[rng.choice(len(_PAINTS), p=list(_PAINTS.values()))]
    return tuple(np.clip(base * rng.uniform(0.85, 1.1) + rng.normal(0, 3, 3), 0, 255))


def random_car(rng: np.random.Generator) -> Car:
    shape = SHAPES[rng.choice(list(SHAPES), p=_SHAPE_SHARES)]
    length, width, height = np.array(shape.size) * rng.uniform(0.95, 1.05, 3)
    paint = random_paint(rng)
    shade = rng.uniform(0.4, 1.6)
    glass = 44 * shade, 38 * shade, 30 * shade
    stations = _stations(shape, rng)
    rings = np.array([_ring(shape, share, stations) for share in stations]) * (
        length,
        width,
        height,
    )
    sunroof = rng.random() < 0.15
    faces = [
        *_skin(shape, stations, rings, paint, glass, sunroof),
        *_end(rings[0], -1, paint),
        *_end(rings[-1], 1, paint),
        *_wheel(-0.3 * length, width),
        *_wheel(0.31 * length, width),
        _mirror(rings[9, _WINDOW], paint),
    ]
    quads, colours, gloss, layers = (np.array(column) for column in zip(*faces, strict=True))
    other_side = quads[:, ::-1] * (1, -1, 1)
    mesh = Mesh(
        np.concatenate([quads, other_side]),
        np.tile(colours, (2, 1)),
        np.tile(gloss, 2),
        np.tile(layers, 2),
    )
    return Car(mesh, (length, width, height))


def _stations(shape: Shape, rng: np.random.Generator) -> Array:
    """Where the body is cut across, as shares of its length from the tail."""
    rear, roof_start, roof_end, screen = (
        np.array(shape.cabin) + rng.uniform(0, 0.025, 4).cumsum() / 2
    )
    pillar = roof_start + 0.45 * (roof_end - roof_start)
    roof = [roof_start, roof_start + 0.03, pillar, pillar + 0.022, roof_end - 0.03, roof_end]
    return np.array([0, 0.02, rear, *roof, screen, (screen + 0.95) / 2, 0.95, 0.985, 1])


def _ring(shape: Shape, share: float, stations: Array) -> Array:
    """The left half of a cross-section of a car of unit size."""
    rear, roof_start, roof_end, screen = stations[[2, 3, 8, 9]]
    half = 0.5 * np.interp(share, [0, 0.02, 0.14, 0.84, 0.95, 1], [0.76, 0.9, 1, 1, 0.9, 0.66])
    waist = shape.waist * np.interp(share, [0, 0.02, screen, 0.95, 1], [0.9, 1, 0.97, 0.86, 0.72])
    middle = (roof_start + roof_end) / 2
    cabin = np.interp(share, [rear, roof_start, middle, roof_end, screen], [0, 0.93, 1, 0.93, 0])
    top = waist + 0.02 + cabin * (0.96 - waist)
    rail = half * (0.9 - 0.17 * cabin)
    across = [0.95 * half, half, half, 0.95 * half, rail, rail - 0.04, 0.5 * rail, 0]
    up = [0.13, 0.22, 0.8 * waist, waist, top - 0.015, top + 0.008, top + 0.022, top + 0.026]
    along = np.full(8, share - 0.5)
    # Windscreens bow outwards, which is much of what makes a car look like one from above.
    bow = {rear: -0.018, roof_start: -0.008, roof_end: 0.012, screen: 0.03}.get(share, 0)
    along[-2:] += (0.75 * bow, bow)
    return np.column_stack([along, across, up])


def _skin(
    shape: Shape, stations: Array, rings: Array, paint: Colour, glass: Colour, sunroof: bool
) -> list[Face]:
    faces: list[Face] = []
    for cut in range(len(rings) - 1):
        for strip in range(rings.shape[1] - 1):
            colour, gloss = paint, _PAINT_GLOSS
            glazed = stations[cut + 1] > shape.glazed_from
            screen = strip >= _ROOF_SIDE and cut in (2, 8) and glazed
            side_window = strip == _WINDOW and cut in (3, 4, 6, 7, 8) and glazed
            if screen or side_window or (sunroof and cut == 6 and strip == _ROOF_MIDDLE):
                colour, gloss = glass, _GLASS_GLOSS
            elif strip == _SILL or (strip == _WINDOW and cut == 5 and glazed):
                colour = (paint[0] * 0.4, paint[1] * 0.4, paint[2] * 0.4)
            elif cut == 1 and strip >= _ROOF_SIDE and shape.cabin[0] > 0.3:
                colour, gloss = (42, 42, 44), _MATT
            elif cut >= 11 and _SHOULDER <= strip <= _RAIL:
                colour = _HEADLAMP
            elif cut == 0 and strip in (_SHOULDER, _WINDOW):
                colour = _TAIL_LAMP
            quad = rings[[cut, cut, cut + 1, cut + 1], [strip, strip + 1, strip + 1, strip]]
            faces.append((quad, colour, gloss, 1))
    return faces


def _end(ring: Array, direction: int, paint: Colour) -> list[Face]:
    """The left half of the nose (direction 1) or tail (-1), with grille, lamp and plate."""
    x, half, bottom, top = ring[0, 0], ring[1, 1], ring[0, 2], ring[-1, 2]

    def panel(inner: float, outer: float, low: float, high: float) -> Array:
        low, high = bottom + low * (top - bottom), bottom + high * (top - bottom)
        corners = [(inner, low), (outer, low), (outer, high), (inner, high)]
        return np.array([(x, y * half, z) for y, z in corners])[::direction]

    faces = [(panel(0, 1, 0, 1), paint, _PAINT_GLOSS, 1), (panel(0, 0.9, 0, 0.2), _TYRE, _MATT, 2)]
    if direction > 0:
        return [*faces, (panel(0, 0.7, 0.55, 0.9), _TYRE, _MATT, 2)]
    return [
        *faces,
        (panel(0.55, 1, 0.65, 0.9), _TAIL_LAMP, _PAINT_GLOSS, 2),
        (panel(0, 0.35, 0.4, 0.58), _HEADLAMP, _MATT, 2),
    ]


def _wheel(x: float, car_width: float) -> list[Face]:
    radius = 0.33
    turn = np.linspace(0, 2 * np.pi, 13)

    def rim(y: float, scale: float = 1) -> Array:
        offsets = radius * scale * np.sin(turn), radius * scale * np.cos(turn)
        return np.column_stack([x + offsets[0], np.full(13, y), radius + offsets[1]])

    outer, inner, hub = rim(car_width / 2), rim(car_width / 2 - 0.22), rim(car_width / 2, 0.62)
    fans = [[0, 1, 2, 3], [3, 4, 5, 6], [6, 7, 8, 9], [9, 10, 11, 0], [0, 3, 6, 9]]
    treads = [np.array([outer[i], inner[i], inner[i + 2], outer[i + 2]]) for i in (2, 4, 6, 8)]
    return [
        *((tread, _TYRE, _MATT, 0) for tread in treads),
        *((outer[fan], _TYRE, _MATT, 2) for fan in fans),
        *((hub[fan], _HUB, _MATT, 3) for fan in fans),
    ]


def _mirror(root: Array, paint: Colour) -> Face:
    offsets = np.array([[-0.3, 0, 0.08], [-0.12, 0, 0.08], [-0.2, 0.24, 0.08], [-0.32, 0.24, 0.08]])
    return root + offsets, paint, _PAINT_GLOSS, 1
