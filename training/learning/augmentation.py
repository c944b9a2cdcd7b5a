"""Random views of a sample: other cameras, other ways to draw a slot, other light."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from occupancy.vision.arrays import Array, Image, Outline
from occupancy.vision.outlines import bounding_outline
from occupancy.vision.patches import outline_mask, patch_squares, sample_patch, square_map
from training.learning.samples import Sample

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None, None]
_LUMA = np.tile(np.array([0.114, 0.587, 0.299], np.float32), (3, 1))
_NOISE_PX = 768


def augmented_patch(sample: Sample, size: int, rng: Generator, strength: float = 1.0) -> Array:
    """A (size, size, 4) patch. Below full `strength`, changes are smaller and rarer."""
    view = _random_view(rng, strength)
    outline = _redrawn(sample.outline @ view.T * len(sample.pixels), rng, strength)
    corner, side = patch_squares(np.array([outline.min(axis=0), outline.max(axis=0)]))
    to_image = np.linalg.inv(view) @ square_map(corner, float(side))
    coarse_px = int(np.exp(rng.uniform(np.log(20), np.log(72))))
    if coarse_px < size and rng.random() < 0.3 * strength:
        pixels = cv2.resize(
            _compressed(sample_patch(sample.pixels, to_image, coarse_px), rng), (size, size)
        )
    else:
        pixels = sample_patch(sample.pixels, to_image, size)
    if rng.random() < 0.25 * strength:
        pixels = _shadowed(pixels, rng)
    if rng.random() < 0.08 * strength:
        pixels = _behind_branches(pixels, rng)
    mask = outline_mask((outline - corner) / side, size)
    return cv2.merge([_relit(pixels, rng, strength), mask])


def _random_view(rng: Generator, strength: float) -> Array:
    """A 2x2 map from the sample to the view."""
    any_way_up = rng.random() < 0.12 * strength
    turn = rng.uniform(-np.pi, np.pi) if any_way_up else strength * rng.uniform(-0.3, 0.3)
    cos, sin = np.cos(turn), np.sin(turn)
    stretch, shear = strength * rng.normal(0, (0.12, 0.08))
    mirror = 1 if rng.random() < 0.5 else -1
    return np.array([[cos, -sin], [sin, cos]]) @ np.array(
        [[mirror * np.exp(stretch), shear], [0, 1]]
    )


def _redrawn(outline: Outline, rng: Generator, strength: float) -> Outline:
    """As another person might draw it: looser, tighter, as a box, or with more corners."""
    centre = outline.mean(axis=0)
    _, sides, _ = cv2.minAreaRect(outline.astype(np.float32))
    slack = strength * min(sides)
    scale = np.exp(strength * rng.uniform(-0.22, 0.18))
    outline = (outline - centre) * scale + centre + rng.normal(0, 0.05 * slack, 2)
    style = rng.random() / strength
    if style < 0.2:
        return bounding_outline(outline)
    if style < 0.25:
        return cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32)))
    if style < 0.3:
        following = np.roll(outline, -1, axis=0)
        cut = rng.uniform(0.05, 0.3, (len(outline), 1)) * (following - outline)
        outline = np.stack([outline + cut, following - cut], axis=1).reshape(-1, 2)
    return outline + rng.normal(0, 0.04 * slack, outline.shape)


def _compressed(pixels: Image, rng: Generator) -> Image:
    if rng.random() < 0.5:
        return pixels
    _, jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 85))))
    decoded = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    assert decoded is not None
    return decoded


def _shadowed(pixels: Image, rng: Generator) -> Image:
    """A building's hard shadow, or a tree's dappled one."""
    size = len(pixels)
    if rng.random() < 0.6:
        shadow = outline_mask(rng.uniform(-0.4, 1.4, (4, 2)), size)
    else:
        shadow = _blotches(size, rng, cells=int(rng.integers(4, 14)), above=0.0)
    depth = rng.uniform(0.3, 0.7)
    shaded = cv2.transform(pixels, np.diag([1.15, 1.0, 0.92]) * depth)
    return cv2.copyTo(shaded, shadow, pixels)


def _behind_branches(pixels: Image, rng: Generator) -> Image:
    size = len(pixels)
    leaves = _blotches(size, rng, cells=20, above=rng.uniform(-0.2, 0.6))
    cover = cv2.bitwise_and(leaves, _blotches(size, rng, cells=3, above=0.0))
    foliage = np.empty_like(pixels)
    foliage[:] = rng.uniform((15, 35, 25), (70, 120, 100))
    foliage = cv2.addWeighted(foliage, 1, _noise(size, rng), 14, 0, dtype=cv2.CV_8U)
    return cv2.copyTo(foliage, cover, pixels)


def _blotches(size: int, rng: Generator, cells: int, above: float) -> Image:
    field = cv2.resize(rng.standard_normal((cells, cells), np.float32), (size, size))
    return (field > above).view(np.uint8)


def _relit(pixels: Image, rng: Generator, strength: float) -> Image:
    """Colour, exposure and noise; some become night, some fog or glare."""
    saturation = 0.0 if rng.random() < 0.12 * strength else 1 + strength * rng.uniform(-0.5, 0.4)
    colours = np.eye(3)[rng.permutation(3)] if rng.random() < 0.1 * strength else np.eye(3)
    pixels = cv2.transform(pixels, saturation * colours + (1 - saturation) * _LUMA)
    gamma, gain = np.exp(strength * rng.normal(0, (0.22, 0.2)))
    tint, veil, grain = rng.normal(0, 0.05 * strength, 3), 0.0, strength * rng.uniform(-3, 5)
    weather = rng.random() / strength
    if weather < 0.22:
        gamma, gain = rng.uniform((1.0, 0.15), (1.7, 0.6))
        tint = tint + rng.uniform(-0.1, 0.4) * np.array([-1, 0, 0.6])
        veil, grain = rng.uniform(0, 0.06), rng.uniform(0, 5)
    elif weather < 0.32:
        veil = rng.uniform(0.1, 0.5)
        gain *= 1 - veil
    curve = 255 * (_LEVELS**gamma * gain * np.exp(tint * (saturation > 0)) + veil)
    pixels = cv2.LUT(pixels, curve.clip(0, 255).astype(np.uint8))
    if grain <= 0:
        return pixels
    return cv2.addWeighted(pixels, 1, _noise(len(pixels), rng), grain, 0, dtype=cv2.CV_8U)


def _noise(size: int, rng: Generator) -> Array:
    top, left = rng.integers(_NOISE_PX - size, size=2)
    return _noise_bank()[top : top + size, left : left + size]


@cache
def _noise_bank() -> Array:
    """Drawing fresh noise would cost more than all the other changes together."""
    rng = np.random.default_rng(0)
    shape = _NOISE_PX, _NOISE_PX
    return (rng.normal(0, 0.85, (*shape, 1)) + rng.normal(0, 0.5, (*shape, 3))).astype(np.float32)
