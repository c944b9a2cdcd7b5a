"""What speaks for a camera: each kind gives its misfits under one, in standard deviations."""

import math
from collections.abc import Sequence

import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.boxes import SQUARE, Sightings, box_axes
from occupancy.vision.ground import GroundCamera, cross, lengths, mid_lines, rotated
from occupancy.vision.outlines import Outlines

MIN_DIP = 0.02
"""Keeps the ground finite while a trial camera has part of the lot above its horizon."""
_CLICK_ERROR = 0.0012
USUAL_LENGTH_M, _USUAL_LENGTH_SPREAD = 5.1, 0.12
# Bays share their painter's and their tracer's errors, so more than this many add no certainty.
_INDEPENDENT_BAYS, _INDEPENDENT_VEHICLES = 30, 12
_FLEET_SPREAD = 0.06
_MAX_BAYS, _MAX_VEHICLES = 150, 40


def bay_shapes(quads_m: Array) -> tuple[Array, Array, Array]:
    """Each bay's width, length and long axis. Width is square to its sides, even if it slants."""
    lines = mid_lines(quads_m)
    longer = np.take_along_axis(lines, lengths(lines).argmax(axis=1)[:, None, None], axis=1)[:, 0]
    length = np.maximum(lengths(longer), 1e-6)
    width = np.abs(cross(lines[:, 0], lines[:, 1])) / length
    return np.maximum(width, 1e-6), length, longer / length[:, None]


class Bays:
    """Equal parallelograms, most of them rectangles, each parallel to its neighbour."""

    def __init__(
        self, outlines: Outlines, aspect: float, width_m: float, length_m: float | None
    ) -> None:
        whole = (np.abs(outlines.bounds - 0.5) < 0.497).all(axis=(1, 2))
        quads = outlines.quads[whole].astype(np.float64)
        self.quads = quads[:: len(quads) // _MAX_BAYS + 1]
        self._width_m, self._length_m = width_m, length_m
        flat = self.quads * (1, aspect)
        # The share by which a slip of the mouse changes each bay.
        self._slip = _CLICK_ERROR / bay_shapes(flat)[0]
        centres = flat.mean(axis=1)
        apart = lengths(centres[:, None] - centres) + np.diag(np.full(len(centres), np.inf))
        self._neighbours = apart.argmin(axis=1) if len(centres) else np.empty(0, int)
        self.weight = math.sqrt(min(1, _INDEPENDENT_BAYS / max(len(centres), 1)))

    def on_ground(self, camera: GroundCamera) -> Array:
        return camera.to_ground(self.quads, MIN_DIP)

    def misfits(self, camera: GroundCamera) -> Array:
        quads = self.on_ground(camera)
        width, length, axes = bay_shapes(quads)
        lines = mid_lines(quads)
        taper = quads[:, 0] - quads[:, 1] + quads[:, 2] - quads[:, 3]
        slant = (lines[:, 0] * lines[:, 1]).sum(axis=1) / (lengths(lines).prod(axis=1) + 1e-9)
        log_length, others = np.log(length), axes[self._neighbours]
        common = math.log(self._length_m) if self._length_m else log_length.mean()
        shares = np.stack(
            [
                np.log(width / self._width_m),
                log_length - common,
                (taper * axes).sum(axis=1) / length,
                cross(taper, axes) / width,
                slant,
                cross(axes, others) * (axes * others).sum(axis=1),
            ]
        )
        painting = np.array([0.05, 0.06, 0.03, 0.04, 0.03, 0.02])[:, None]
        usual = (common - math.log(USUAL_LENGTH_M)) / _USUAL_LENGTH_SPREAD
        scaled = shares / np.hypot(painting, self._slip)
        return np.append(scaled, 0 if self._length_m else usual / self.weight)

    def errors(self, camera: GroundCamera) -> Array:
        """Each outline's distance, in frame widths, from a parallelogram of the usual width."""
        quads = self.on_ground(camera)
        width, _, axes = bay_shapes(quads)
        centres = quads.mean(axis=1, keepdims=True)
        even = SQUARE @ mid_lines(quads) / 2
        across = rotated(axes, math.pi / 2)[:, None]
        widening = (np.median(width) / width - 1)[:, None, None]
        even += widening * across * (even * across).sum(axis=-1, keepdims=True)
        return lengths((camera.to_image(centres + even) - self.quads) * (1, camera.aspect)).mean(1)


class Vehicles:
    """Boxes that stand upright, have square corners, and have the proportions that they seem to."""

    def __init__(self, sightings: Sightings) -> None:
        inside = (np.abs(sightings.footprints - 0.5) < 0.5).all(axis=(1, 2))
        clear = sightings[inside & (sightings.scores > 0.5) & (sightings.spreads_m[:, 1] < 0.3)]
        self.sightings = clear[np.argsort(clear.spreads_m.sum(axis=1))[:_MAX_VEHICLES]]
        self.weight = math.sqrt(min(1, _INDEPENDENT_VEHICLES / max(len(self.sightings), 1)))

    def misfits(self, camera: GroundCamera) -> Array:
        seen = self.sightings
        centres, headings, _ = seen.measured(camera, MIN_DIP)
        expected = box_axes(camera, centres, headings, seen.sizes) * (1, camera.aspect)
        axes = seen.axes * (1, camera.aspect)
        alike = np.sign((expected * axes).sum(axis=-1, keepdims=True))
        alike[:, 2] = 1
        metre = (lengths(axes) / (seen.sizes * (0.5, 0.5, 1))).max(axis=1)
        # Their common size counts once: the bays' width may be a guess, and must not tilt the fit.
        scale = np.log(
            metre / (lengths(expected) / (seen.sizes * (0.5, 0.5, 1))).max(axis=1)
        ).mean()
        expected *= np.exp(scale)
        error_m = (0.1 + 0.5 * seen.spreads_m[:, 1:]) * (1.3, 0.8, 1.2)
        shapes = (expected * alike - axes) / (metre[:, None] * error_m)[..., None]
        return np.append(shapes, scale / _FLEET_SPREAD)


class Points:
    """Spots in the image whose places on the plan are known."""

    weight = 1.0

    def __init__(self, pairs: Sequence[tuple[Sequence[float], Sequence[float]]]) -> None:
        self.image, plan = np.array(pairs, dtype=np.float64).transpose(1, 0, 2)
        self.plan = (plan - plan.mean(axis=0)) * (1, -1)

    def misfits(self, camera: GroundCamera) -> Array:
        return self.offsets(camera).ravel() / _CLICK_ERROR

    def offsets(self, camera: GroundCamera) -> Array:
        """In frame widths, once the plan is turned and moved to lie best on the ground."""
        ground = camera.to_ground(self.image, MIN_DIP)
        centred = ground - ground.mean(axis=0)
        turn = math.atan2(cross(self.plan, centred).sum(), (self.plan * centred).sum())
        placed = rotated(self.plan, turn) + ground.mean(axis=0)
        return (camera.to_image(placed) - self.image) * (1, camera.aspect)
