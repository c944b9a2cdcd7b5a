"""Paints the empty lot: its surface, verges and bay markings."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from training.simulator.camera import NEAR_M, SceneCamera
from training.simulator.cars import Colour
from training.simulator.plan import HATCHED, Bay, Plan, place, rectangle

_PX_PER_M = 14
_MARGIN_M = 12.0
_ROAD_M = 6.0
_KIND_COLOURS = {"accessible": (168, 104, 44), "ev": (84, 138, 62)}
# Painted signs as lines through points, in metres up and across the sign.
_SIGNS = {
    "accessible": [
        [(0.75, 0.1), (0.55, 0.1)],
        [(0.45, 0.1), (-0.1, 0.08), (-0.1, -0.35), (-0.6, -0.5)],
        [(0.1, 0.3), (-0.2, 0.5), (-0.55, 0.4), (-0.7, 0.1), (-0.55, -0.22)],
    ],
    "ev": [[(0.8, -0.2), (-0.05, 0.3), (0.05, -0.3), (-0.8, 0.2)]],
}
SUBPIXEL_BITS = 3


@dataclass(frozen=True)
class Surface:
    colour: Colour = (104, 102, 101)
    roughness: float = 1.0
    paint: Colour = (228, 230, 230)
    paint_wear: float = 0.15
    line_m: float = 0.12
    end_lines: bool = True
    boxed: bool = False
    """Bays are closed at the aisle too."""
    double_lines: bool = False
    paved: bool = False
    snow: float = 0.0
    """The share of the ground under snow."""
    clutter: float = 0.0
    """The share of bays with a drain, puddle, symbol, arrow or wheel stop."""


def cloud(rng: np.random.Generator, shape: tuple[int, ...], feature_px: float) -> Array:
    """Smooth noise of about unit deviation."""
    coarse = rng.standard_normal([int(side / feature_px) + 2 for side in shape[:2]], np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def blend(image: Image, colour: Colour, opacity: Array) -> Image:
    weights = np.clip(opacity, 0, 1).astype(np.float32)
    flat = cv2.add(np.zeros_like(image), (*map(float, colour), 0.0))
    return cv2.blendLinear(flat, image, weights, 1 - weights)


def fill(image: Image, corners_px: Array, colour: Colour | tuple[float]) -> None:
    fixed = ((corners_px - 0.5) * (1 << SUBPIXEL_BITS)).astype(np.int32)
    cv2.fillConvexPoly(image, fixed, [float(c) for c in colour], cv2.LINE_8, SUBPIXEL_BITS)


def fill_on_ground(
    image: Image, camera: SceneCamera, corners_m: Array, colour: Colour | tuple[float]
) -> None:
    pixels, depths = camera.project(corners_m)
    if depths.min() > NEAR_M:
        fill(image, pixels, colour)


def paint_ground(plan: Plan, surface: Surface, camera: SceneCamera, seed: int) -> Image:
    rng = np.random.default_rng(seed)
    spots, is_ground = camera.ground_seen((camera.width, camera.height))
    above = _from_above(plan, surface, rng)
    ground = cv2.remap(
        above, _to_px(spots).clip(-3e4, 3e4), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )
    lines = np.zeros(ground.shape[:2], np.uint8)
    for bay in plan.bays:
        for stroke in _markings(bay, surface, rng):
            fill_on_ground(lines, camera, bay.to_world(stroke), (255,))
    wear = surface.paint_wear * (1 + 0.5 * cloud(rng, lines.shape, 14))
    ground = blend(ground, surface.paint, lines * ((1 - np.maximum(wear, surface.snow)) / 255))
    ground[~is_ground] = np.array(surface.colour) * 0.7
    return ground


def _from_above(plan: Plan, surface: Surface, rng: np.random.Generator) -> Image:
    shape = tuple(round((side + 2 * _MARGIN_M) * _PX_PER_M) for side in (plan.depth, plan.width))
    grain = cloud(rng, shape, 1.3)
    mottle = 0.04 * cloud(rng, shape, 90) + 0.025 * cloud(rng, shape, 16) + 0.025 * grain
    if surface.paved:
        joint = int(rng.integers(4, 40))
        mottle[::joint] -= 0.1
        mottle[:, ::joint] -= 0.1
    tarmac: Image = np.empty((*shape, 3), np.uint8)
    tarmac[:] = surface.colour
    stains = np.zeros(shape, np.float32)
    for bay in plan.bays:
        if bay.kind in _KIND_COLOURS:
            inside = bay.to_world(rectangle(bay.length - 0.5, bay.width - 0.5))
            fill(tarmac, _to_px(inside), _KIND_COLOURS[bay.kind])
        drip = _to_px(bay.to_world(rng.normal((0.8, 0), (0.7, 0.2)))).astype(int).tolist()
        cv2.circle(stains, drip, int(rng.integers(2, 9)), (rng.uniform(0, 0.3),), -1)
        if rng.random() < surface.clutter:
            stain = rectangle(*rng.uniform(0.4, 1.6, 2))
            patch = place(stain, (rng.normal(0, 0.6), rng.normal(0, 0.6)), 0)
            fill(stains, _to_px(bay.to_world(patch)), (rng.uniform(-0.3, 0.5),))
    _plant(tarmac, mottle, grain, plan, rng)
    shade = (1 + surface.roughness * mottle) * (1 - cv2.GaussianBlur(stains, (0, 0), 1.5))
    tarmac = cv2.multiply(tarmac, cv2.merge([shade] * 3), dtype=cv2.CV_8U)
    if surface.snow:
        drifts = 0.6 * cloud(rng, shape, 45) + 0.3 * cloud(rng, shape, 7) + 3 * surface.snow - 1
        tarmac = blend(tarmac, (238, 232, 228), drifts)
    return tarmac


def _plant(
    tarmac: Image, mottle: Array, grain: Array, plan: Plan, rng: np.random.Generator
) -> None:
    """Grass around the lot and between its rows, edged with kerbs."""
    grass = np.full(mottle.shape, 255, np.uint8)
    paved = _to_px(np.array([[-_ROAD_M, -0.4], [plan.width + _ROAD_M, plan.depth + 0.4]]))
    _fill_box(grass, paved, 0)
    for south, north in plan.verges:
        strip = _to_px(np.array([[0, south + 0.25], [plan.width, north - 0.25]]))
        _fill_box(grass, strip, 255)
    tarmac[cv2.dilate(grass, np.ones((5, 5), np.uint8)) > 0] = (172, 176, 178)
    tarmac[grass > 0] = np.array([58, 112, 84]) * rng.uniform(0.85, 1.15, 3)
    mottle += (grass > 0) * (mottle + 0.05 * grain)


def _fill_box(mask: Image, corners_px: Array, level: int) -> None:
    first, second = corners_px.astype(int).tolist()
    cv2.rectangle(mask, first, second, (level,), -1)


def _markings(bay: Bay, surface: Surface, rng: np.random.Generator) -> list[Array]:
    """Painted rectangles in the bay's own coordinates."""
    side = rectangle(bay.length, surface.line_m)
    edge = bay.width / 2 - 0.2 * surface.double_lines
    strokes = [side + (0, edge), side - (0, edge)]
    if bay.kind == HATCHED:
        stripe = place(rectangle(surface.line_m * rng.uniform(1, 3), bay.width), (0, 0), 0)
        stripe[:, 0] += stripe[:, 1] * rng.choice([0, 0.6, -0.6])
        return strokes + [stripe + (x, 0) for x in np.arange(-2, 2.1, rng.uniform(0.6, 1))]
    if surface.end_lines:
        end = rectangle(surface.line_m, bay.width)
        strokes.append(end + (bay.length / 2, 0))
        if bay.heading == 0 or surface.boxed:
            strokes.append(end - (bay.length / 2, 0))
    scrawl = [rng.uniform(-0.7, 0.7, (4, 2)).tolist()] if rng.random() < surface.clutter else []
    for line in _SIGNS.get(bay.kind, scrawl):
        for start, end in pairwise(np.array(line)):
            along, across = end - start
            stroke = rectangle(np.hypot(along, across) + 0.1, 0.14)
            strokes.append(place(stroke, tuple((start + end) / 2), np.arctan2(across, along)))
    if rng.random() < surface.clutter / 2:
        to_aisle = np.array([0, bay.aisle_y - bay.centre[1]])
        arrow = [rectangle(2.4, 0.16), np.array([[1.2, -0.35], [2.4, 0], [2.4, 0], [1.2, 0.35]])]
        strokes += [place(part + to_aisle, (0, 0), -bay.heading) for part in arrow]
    if rng.random() < surface.clutter:
        strokes.append(rectangle(0.18, 1.6) + (bay.length / 2 - 0.7, 0))
    return strokes


def _to_px(points_m: Array) -> Array:
    return (points_m + _MARGIN_M) * _PX_PER_M
