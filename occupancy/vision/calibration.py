"""Finds where a camera stands from its slots' outlines, and says when that is not settled."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Annotated, Protocol

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat
from scipy.optimize import least_squares

from occupancy.vision.arrays import Array
from occupancy.vision.boxes import Sightings, Vehicle
from occupancy.vision.evidence import MIN_DIP, USUAL_LENGTH_M, Bays, Points, Vehicles, bay_shapes
from occupancy.vision.ground import GroundCamera, lengths, rotated
from occupancy.vision.outlines import Outlines

MIN_POINTS, MAX_POINTS = 5, 100
# Log focal length, distortion, the two tilts, and log height over focal length.
BOUNDS = np.array([[-1.3, -0.6, -1.55, -1.55, -1.0], [2.3, 0.0, 1.6, 1.55, 6.5]])
_STARTS_KEPT = 3
_MAX_SHAPE_DOUBT = 0.07
_MAX_MISFIT, _MAX_MISSHAPE = 2.2, 1.75
_MAX_POINT_ERROR = 0.01
_SINGLE_ROW_M = 1.5
_MIN_VEHICLES = 2
_GRID_LINES = 40

_NO_BAYS = "No slot lies wholly inside the frame. Draw some, or match five points to the plan."
_ONE_ROW = (
    "One row of slots does not settle the view. Enter the bays' length and the camera's height, "
    "match five points to the plan, or wait until two vehicles are parked."
)
_LOOSE = (
    "The slots leave the view unsettled. Draw slots in another row, enter the bays' length and "
    "the camera's height, or match five points to the plan."
)
_NOT_BAYS = (
    "The outlines do not look like equal bays on flat ground. Trace the painted lines and check "
    "the bays' size, or match five points to the plan."
)
_POINTS_DISAGREE = "The matched points do not agree with each other. Check each pair."
_POINTS_IN_LINE = "The matched points lie along one line. Add some to either side of it."

Spot = tuple[FiniteFloat, FiniteFloat]


def _enough(points: list[tuple[Spot, Spot]]) -> list[tuple[Spot, Spot]]:
    if 0 < len(points) < MIN_POINTS:
        raise ValueError(f"match at least {MIN_POINTS} points, not {len(points)}")
    return points


class Hints(BaseModel):
    slot_width_m: float = Field(default=2.5, gt=0.5, lt=10)
    slot_length_m: float | None = Field(default=None, gt=1, lt=30)
    camera_height_m: float | None = Field(default=None, gt=1, lt=500)
    points: Annotated[
        list[tuple[Spot, Spot]], Field(max_length=MAX_POINTS), AfterValidator(_enough)
    ] = []
    """Pairs of a spot in the image, from 0 to 1, and its place on the plan, in metres."""


class Calibration(BaseModel):
    camera: GroundCamera | None
    error_px: float = 0.0
    doubt: str | None = None
    """Why nothing can be judged yet, and what would settle it."""
    vehicles: int = 0
    """How many the fit drew on."""


class Evidence(Protocol):
    weight: float

    def misfits(self, camera: GroundCamera) -> Array: ...


def camera_of(numbers: Array, aspect: float) -> GroundCamera:
    log_focal, distortion, up, aside, log_reach = numbers.tolist()
    return GroundCamera(
        aspect=aspect,
        focal=math.exp(log_focal),
        distortion=distortion,
        tilt=(up, aside),
        height_m=math.exp(log_reach + log_focal),
    )


def numbers_of(camera: GroundCamera) -> Array:
    reach = math.log(camera.height_m / camera.focal)
    numbers = np.array([math.log(camera.focal), camera.distortion, *camera.tilt, reach])
    return numbers.clip(BOUNDS[0] + 1e-4, BOUNDS[1] - 1e-4)


def softened(misfits: Array) -> Array:
    """Squared, these give Cauchy's loss: an odd bay or a wrong box pulls only so hard."""
    return np.sign(misfits) * 2 * np.sqrt(np.log1p(misfits**2 / 4))


def residuals(camera: GroundCamera, evidence: Sequence[Evidence], hints: Hints) -> Array:
    """The evidence's misfits, then how unusual such a camera would be."""
    # Only wide lenses bend much.
    bend = 0.02 + 0.2 / (1 + camera.focal**4)
    unusual = [math.log(camera.focal / 0.8) / 0.6, camera.distortion / bend, camera.tilt[1] / 0.3]
    height = math.log(camera.height_m / (hints.camera_height_m or 12))
    unusual.append(height / (0.02 if hints.camera_height_m else 1.2))
    return np.concatenate([*(e.weight * softened(e.misfits(camera)) for e in evidence), unusual])


def calibrate(
    outlines: Outlines,
    frame_size: tuple[int, int],
    hints: Hints,
    sightings: Sightings | None = None,
    earlier: Calibration | None = None,
) -> Calibration:
    """An `earlier` one of the same view, if it is settled, spares the search for a first guess."""
    aspect = frame_size[1] / frame_size[0]
    bays = Bays(outlines, aspect, hints.slot_width_m, hints.slot_length_m)
    vehicles = Vehicles(sightings) if sightings else None
    seen = len(vehicles.sightings) if vehicles else 0
    evidence: list[Evidence]
    if hints.points:
        evidence, seen = [points := Points(hints.points)], 0
        scale_of = _scale_by_points(points)
    elif len(bays.quads):
        evidence = [bays, vehicles] if vehicles and seen else [bays]
        scale_of = _scale_by_bays(bays, hints)
    else:
        return Calibration(camera=None, doubt=_NO_BAYS)

    def misfits(numbers: Array) -> Array:
        return residuals(camera_of(numbers, aspect), evidence, hints)

    start = earlier.camera if earlier and not earlier.doubt else None
    starts = [numbers_of(start)] if start else _first_guesses(aspect, scale_of, misfits)
    fits = [
        least_squares(misfits, numbers, bounds=(BOUNDS[0], BOUNDS[1]), ftol=5e-3, max_nfev=25)
        for numbers in starts
    ]
    best = min(fits, key=lambda fit: fit.cost)
    camera = camera_of(best.x, aspect)
    if hints.points:
        error = float(lengths(points.offsets(camera)).mean())
        doubt = _doubt_of_points(points, error)
    else:
        error = float(np.median(bays.errors(camera)))
        doubt = _doubt_of_bays(bays, best.x, np.asarray(best.jac), aspect, hints, seen)
    return Calibration(camera=camera, error_px=error * frame_size[0], doubt=doubt, vehicles=seen)


def _scale_by_bays(bays: Bays, hints: Hints) -> Callable[[GroundCamera], float]:
    return lambda c: hints.slot_width_m / float(np.median(bay_shapes(bays.on_ground(c))[0]))


def _scale_by_points(points: Points) -> Callable[[GroundCamera], float]:
    def spread(spots: Array) -> float:
        return float(lengths(spots - spots.mean(axis=0)).mean()) + 1e-6

    return lambda c: spread(points.plan) / spread(c.to_ground(points.image, MIN_DIP))


def _first_guesses(
    aspect: float, scale_of: Callable[[GroundCamera], float], misfits: Callable[[Array], Array]
) -> list[Array]:
    """The best tilt for each of the most promising lenses."""
    guesses = []
    for focal, distortion in ((0.45, -0.3), (0.6, -0.1), (0.9, -0.01), (1.5, -0.01), (3, -0.001)):
        trials = []
        for up, aside in product((0.0, 0.4, 0.7, 0.9, 1.05, 1.2, 1.35), (-0.2, 0.0, 0.2)):
            unit = GroundCamera(
                aspect=aspect, focal=focal, distortion=distortion, tilt=(up, aside), height_m=1
            )
            numbers = numbers_of(unit.model_copy(update={"height_m": scale_of(unit)}))
            trials.append((float((misfits(numbers) ** 2).sum()), numbers))
        guesses.append(min(trials, key=lambda trial: trial[0]))
    return [numbers for _, numbers in sorted(guesses, key=lambda guess: guess[0])[:_STARTS_KEPT]]


def _breadth(spots: Array) -> float:
    """How far they stray from the straight line through them."""
    return float(np.linalg.svd(spots - spots.mean(axis=0))[1][-1] / math.sqrt(len(spots)))


def _doubt_of_points(points: Points, error: float) -> str | None:
    if _breadth(points.plan) < 0.5:
        return _POINTS_IN_LINE
    return _POINTS_DISAGREE if error > _MAX_POINT_ERROR else None


def _doubt_of_bays(
    bays: Bays, numbers: Array, jacobian: Array, aspect: float, hints: Hints, vehicles: int
) -> str | None:
    """A small residual is not enough: a wrong focal length can fit one row perfectly."""
    camera = camera_of(numbers, aspect)
    width, length, _ = bay_shapes(bays.on_ground(camera))
    meant = (hints.slot_length_m or USUAL_LENGTH_M) / hints.slot_width_m
    misshapen = abs(math.log(np.median(length / width) / meant)) > math.log(_MAX_MISSHAPE)
    if misshapen or np.median(np.abs(bays.misfits(camera))) > _MAX_MISFIT:
        return _NOT_BAYS
    one_row = _breadth(bays.on_ground(camera).mean(axis=1)) < _SINGLE_ROW_M
    if one_row and not hints.camera_height_m and vehicles < _MIN_VEHICLES:
        return _ONE_ROW

    def log_proportions(trial: Array) -> Array:
        width, length, _ = bay_shapes(bays.on_ground(camera_of(trial, aspect)))
        return np.log(length / width)

    steps = [log_proportions(numbers - 1e-4 * step) for step in np.eye(len(numbers))]
    slopes = (log_proportions(numbers) - steps).T / 1e-4
    variances = (slopes @ np.linalg.pinv(jacobian.T @ jacobian) * slopes).sum(axis=1)
    if math.sqrt(np.median(variances)) > _MAX_SHAPE_DOUBT:
        return _ONE_ROW if one_row else _LOOSE
    return None


def ground_grid(camera: GroundCamera, outlines: Outlines) -> tuple[list[Array], Array]:
    """Lines on the ground, square to the bays, and a car-sized box in the largest bay."""
    quads = outlines.quads if len(outlines) else np.array([[[0.3, 0.6], [0.7, 0.9]]]).repeat(2, 1)
    ground = camera.to_ground(quads, 5 * MIN_DIP)
    largest = int(outlines.areas_px(1, 1).argmax()) if len(outlines) else 0
    axis = bay_shapes(ground)[2][largest]
    heading, origin = math.atan2(axis[1], axis[0]), ground[largest, 0]
    local = rotated(ground - origin, -heading).reshape(-1, 2)
    step = 2.5 * math.ceil((np.ptp(local, axis=0).max() + 5) / 2.5 / _GRID_LINES)
    low, high = np.floor(local.min(axis=0) / step) - 1, np.ceil(local.max(axis=0) / step) + 1
    xs, ys = (step * np.arange(first, last + 1) for first, last in zip(low, high, strict=True))
    nodes = rotated(np.stack(np.meshgrid(xs, ys), axis=-1), heading) + origin
    ahead, pixels = camera.in_view_space(nodes)[..., 2] > 0.5, camera.to_image(nodes)
    shown = ahead & (np.abs(pixels - 0.5) < 1.5).all(axis=-1)
    strands = zip([*pixels, *pixels.swapaxes(0, 1)], [*shown, *shown.T], strict=True)
    x, y = ground[largest].mean(axis=0)
    box = camera.to_image(Vehicle((x, y), heading, (4.4, 1.8, 1.5)).corners)
    return [line[visible] for line, visible in strands if visible.sum() > 1], box
