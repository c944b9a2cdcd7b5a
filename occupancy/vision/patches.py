"""Cuts the square patch that a network reads for a slot. Training and serving share this code."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image, Outline, Patches
from occupancy.vision.outlines import Outlines

CONTEXT = 1.5
"""A patch's side over its outline's longer side: cars stand taller than their ground outline."""
MAX_OVERSAMPLING = 4
_SUBPIXEL_BITS = 4
_CONVERTED_PX_PER_PATCH = 40_000
_MASKS: WeakKeyDictionary[Outlines, dict[object, dict[int, bytes]]] = WeakKeyDictionary()


def patch_squares(bounds_px: Array, context: float = CONTEXT) -> tuple[Array, Array]:
    """Top-left corners (..., 2) and sides (...) of the squares around (..., 2, 2) bounds."""
    low, high = bounds_px[..., 0, :], bounds_px[..., 1, :]
    sides = np.maximum((high - low).max(axis=-1), 1.0) * context
    return (low + high - sides[..., None]) / 2, sides


def oversampling(source_px_per_patch_px: float) -> int:
    """Samples along each patch pixel's side, so that shrinking averages and does not alias."""
    return min(int(source_px_per_patch_px / 1.75) + 1, MAX_OVERSAMPLING)


def sample_patch(image: Image, to_image: Array, size: int) -> Image:
    """Resamples what the 2x3 map `to_image` makes of the unit square; black beyond the image."""
    (a, b, x), (c, d, y) = to_image.tolist()
    steps = size * oversampling(abs(a * d - b * c) ** 0.5 / size)
    a, b, c, d = a / steps, b / steps, c / steps, d / steps
    # OpenCV puts whole coordinates at pixel centres; outlines put them at pixel corners.
    matrix = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, matrix, (steps, steps), flags=flags)
    return patch if steps == size else cv2.resize(patch, (size, size), interpolation=cv2.INTER_AREA)


def square_map(corner: Sequence[float] | Array, side: float) -> Array:
    """The 2x3 map from the unit square to an upright square."""
    return np.array([[side, 0.0, corner[0]], [0.0, side, corner[1]]])


def outline_mask(outline_in_patch: Outline, size: int) -> Image:
    """255 inside an outline that is given in the patch's own 0-1 coordinates."""
    corners = ((outline_in_patch * size - 0.5) * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    mask = np.zeros((size, size), np.uint8)
    return cv2.fillPoly(mask, [corners], (255,), cv2.LINE_8, _SUBPIXEL_BITS)


def placed_squares(
    outlines: Outlines, chosen: Array, size_px: tuple[int, int], context: float
) -> Iterator[tuple[Array, float, Outline]]:
    """Each chosen outline's square, as its corner and side in pixels, and the outline in it."""
    scale = np.array(size_px, dtype=np.float64)
    corners, sides = patch_squares(outlines.bounds[chosen] * scale, context)
    for index, corner, side in zip(chosen.tolist(), corners, sides.tolist(), strict=True):
        yield corner, side, (outlines.polygons[index] * scale - corner) / side


def cut_patches(
    frame: Image, outlines: Outlines, chosen: Array, size: int, context: float = CONTEXT
) -> Patches:
    """The patches of the outlines whose indices are `chosen`."""
    size_px = frame.shape[1], frame.shape[0]
    corners, sides = patch_squares(outlines.bounds[chosen] * size_px, context)
    patches = np.empty((len(chosen), size, size, 4), np.uint8)
    # OpenCV warps four channels a third faster than three, which soon repays converting the frame.
    if len(chosen) * _CONVERTED_PX_PER_PATCH > frame.shape[0] * frame.shape[1]:
        frame = cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA)
    for patch, corner, side in zip(patches, corners.tolist(), sides.tolist(), strict=True):
        sample = sample_patch(frame, square_map(corner, side), size)
        patch[:] = sample if frame.shape[2] == 4 else cv2.cvtColor(sample, cv2.COLOR_BGR2BGRA)
    patches[..., 3] = _masks(outlines, chosen, size_px, size, context)
    return patches


def _masks(
    outlines: Outlines, chosen: Array, size_px: tuple[int, int], size: int, context: float
) -> Array:
    """Each is drawn once, and kept at a bit a pixel for as long as the outlines are."""
    packed = _MASKS.setdefault(outlines, {}).setdefault((size_px, size, context), {})
    if missing := [index for index in chosen.tolist() if index not in packed]:
        squares = placed_squares(outlines, np.array(missing), size_px, context)
        for index, (_, _, outline) in zip(missing, squares, strict=True):
            packed[index] = np.packbits(outline_mask(outline, size)).tobytes()
    bits = np.frombuffer(b"".join(packed[index] for index in chosen.tolist()), np.uint8)
    masks = np.unpackbits(
        bits.reshape(len(chosen), -(-size * size // 8)), axis=1, count=size * size
    )
    return 255 * masks.reshape(-1, size, size)
