"""Phase correlation of a stack of tiles, float32 (count, height, width), in one transform.

OpenCV's own takes one pair at a time, and transforms the reference again for each.
"""

from functools import cache

import numpy as np
from scipy import fft

from occupancy.vision.arrays import Array

_PACKED_UNIT = 127


@cache
def _taper(height: int, width: int) -> Array:
    """Fades the edges, which would otherwise match each other whatever lies between them."""
    down, across = (np.minimum(np.hanning(side) * 2.5, 1) for side in (height, width))
    return np.outer(down, across).astype(np.float32)


def _phases(tiles: Array) -> Array:
    spectra = fft.rfft2((tiles - tiles.mean(axis=(1, 2), keepdims=True)) * _taper(*tiles.shape[1:]))
    return spectra * (1 / (np.abs(spectra) + 1e-3))


@cache
def _weights(height: int, width: int) -> Array:
    """Against the finest detail, which is noise, and so that chance deviates by 1."""
    frequencies = np.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width))
    weights = np.exp(-((frequencies / 0.35) ** 2))
    return (weights * (height * width / (weights**2).mean()) ** 0.5).astype(np.float32)


def template_of(tiles: Array) -> Array:
    return _phases(tiles).conj()


def packed(template: Array) -> Array:
    """int8, and a quarter of the size, for keeping."""
    return np.round(template.view(np.float32) * _PACKED_UNIT).astype(np.int8)


def unpacked(template: Array) -> Array:
    return (template * np.float32(1 / _PACKED_UNIT)).view(np.complex64)


def correlate(tiles: Array, template: Array) -> Array:
    return fft.irfft2(_phases(tiles) * template * _weights(*tiles.shape[1:]), tiles.shape[1:])


def peaks_of(surfaces: Array) -> tuple[Array, Array]:
    """Each surface's highest point, as a signed (x, y) to a fraction of a pixel, and its height."""
    count, height, width = surfaces.shape
    each = np.arange(count)
    y, x = np.divmod(surfaces.reshape(count, -1).argmax(axis=1), width)
    top = surfaces[each, y, x]
    before = np.array([surfaces[each, y, x - 1], surfaces[each, y - 1, x]])
    after = np.array([surfaces[each, y, (x + 1) % width], surfaces[each, (y + 1) % height, x]])
    vertex = np.array([x, y]) + (after - before) / (2 * (2 * top - before - after) + 1e-6)
    half = np.array([width, height]) / 2
    return (vertex.T + half) % (2 * half) - half, top
