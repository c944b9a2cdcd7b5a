"""Fits car bodies to silhouettes, by how far each reaches in every direction of the image."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.boxes import Vehicle
from occupancy.vision.calibration import (
    BOUNDS,
    Evidence,
    Hints,
    camera_of,
    numbers_of,
    residuals,
    softened,
)
from occupancy.vision.evidence import MIN_DIP, bay_shapes
from occupancy.vision.ground import GroundCamera, lengths, rotated

_RASTER_PX = 1024
_DIRECTIONS = rotated(np.array([1.0, 0.0]), np.linspace(0, 2 * np.pi, 24, endpoint=False))
_HEADINGS = 6
_SIZE_SPREAD = np.array([0.05, 0.03, 0.04])
_HEADING_SPREAD = 0.2
_CAMERA_CARS = 25
# SciPy's finite differences are relative, so numbers near zero are moved away from it.
_SHIFT = 10


@dataclass(frozen=True)
class Silhouette:
    outline: Outline
    score: float


def _body(roof: tuple[float, float], tail: float) -> Array:
    """The outermost points of a car of unit size: wheels, bumpers, waist, and a tapered cabin."""
    back, front = roof
    left = [
        *((x, 0.48, 0.0) for x in (-0.32, 0.33)),
        *((x, y, 0.2) for x, y in ((-0.5, 0.2), (-0.475, 0.41), (0.455, 0.42), (0.5, 0.18))),
        *((x, y, tail) for x, y in ((-0.485, 0.2), (-0.455, 0.39))),
        *((x, 0.5, 0.5) for x in (-0.33, 0.3)),
        *((x, y, 0.47) for x, y in ((0.44, 0.39), (0.485, 0.16))),
        (0.16, 0.52, 0.68),
        *((x, 0.31, 0.95) for x in roof),
        ((back + front) / 2, 0.27, 1.0),
    ]
    return np.concatenate([left, np.array(left) * (1, -1, 1)])


_TEMPLATES = {
    "city": ((3.7, 1.65, 1.49), _body((-0.38, 0.08), 0.64)),
    "hatchback": ((4.2, 1.77, 1.48), _body((-0.37, 0.06), 0.64)),
    "saloon": ((4.6, 1.8, 1.45), _body((-0.22, 0.06), 0.68)),
    "estate or SUV": ((4.6, 1.84, 1.6), _body((-0.41, 0.07), 0.66)),
    "van": ((5.0, 1.95, 2.0), _body((-0.48, 0.2), 0.85)),
}
_SIZES, _BODIES = (np.array(column) for column in zip(*_TEMPLATES.values(), strict=True))


class BodyFit:
    """One frame's cars. A pose is the 0-1 image point of a car's middle, heading and log sizes."""

    def __init__(
        self, silhouettes: Sequence[Silhouette], camera: GroundCamera, bays: Array
    ) -> None:
        """`bays` are quads in the image whose axes pull weakly on the cars nearest to them."""
        self.camera, self._bays = camera, bays
        self._raster = np.array([_RASTER_PX, _RASTER_PX * camera.aspect])
        middles = np.array([(s.outline.min(0) + s.outline.max(0)) / 2 for s in silhouettes])
        order = np.argsort(lengths(camera.to_ground(middles, MIN_DIP)))
        self.silhouettes, middles = [silhouettes[i] for i in order], middles[order]
        self._rank = np.full(self._raster[::-1].round().astype(int).tolist(), len(order), np.int16)
        for rank, silhouette in reversed(list(enumerate(self.silhouettes))):
            cv2.fillPoly(self._rank, [self._pixels(silhouette.outline)], (rank,))
        flat = [s.outline * (1, camera.aspect) for s in self.silhouettes]
        self._reach = np.array([(points @ _DIRECTIONS.T).max(axis=0) for points in flat])
        extent = (self._reach[:, :12] + self._reach[:, 12:]).mean(axis=1)
        self._noise = np.hypot(0.014 * extent, 0.0008)
        self._hidden = self._hidden_directions()
        self._search(middles)

    def _pixels(self, outline: Outline) -> Array:
        return (outline * self._raster).astype(np.int32)

    def _hidden_directions(self) -> Array:
        """Where a silhouette ends at a nearer car or the frame's edge, its car may go on."""
        nearest = cv2.erode(self._rank, np.ones((7, 7), np.uint8), borderValue=(-1,))
        hidden = []
        for rank, silhouette in enumerate(self.silhouettes):
            pixels = self._pixels(silhouette.outline)
            x, y = pixels[(pixels @ _DIRECTIONS.T).argmax(axis=0)].T
            hidden.append(nearest[y.clip(max=len(nearest) - 1), x.clip(max=_RASTER_PX - 1)] < rank)
        return np.array(hidden)

    def _centres(self, camera: GroundCamera, poses: Array) -> Array:
        return camera.to_ground(poses[..., :2], MIN_DIP) * (1 - 0.75 / camera.height_m)

    def _projected(self, camera: GroundCamera, poses: Array, kinds: Array) -> Array:
        body = _BODIES[kinds] * (_SIZES[kinds] * np.exp(poses[..., 3:]))[..., None, :]
        body[..., :2] = rotated(body[..., :2], poses[..., 2:3])
        body[..., :2] += self._centres(camera, poses)[..., None, :]
        return camera.to_image(body)

    def _misfits(self, camera: GroundCamera, poses: Array, kinds: Array, cars: Array) -> Array:
        flat = self._projected(camera, poses, kinds) * (1, camera.aspect)
        reach = (flat.astype(np.float32) @ _DIRECTIONS.T.astype(np.float32)).max(axis=-2)
        excess = (reach - self._reach[cars]) / self._noise[cars, None]
        excess = np.where(self._hidden[cars] & (excess > 0), 0.04 * excess, excess)
        # Neighbouring directions repeat each other's evidence.
        parts = [0.6 * softened(excess), poses[..., 3:] / _SIZE_SPREAD]
        askew = np.nan_to_num(np.sin(poses[..., 2] - self._bay_headings[cars])) / _HEADING_SPREAD
        return np.concatenate([*parts, softened(askew)[..., None]], axis=-1)

    def _search(self, middles: Array) -> None:
        """Every template at several headings, each improved by a few Gauss-Newton steps."""
        cars = np.arange(len(middles))
        self._bay_headings = np.full(len(cars), np.nan)
        if len(self._bays):
            bays = self.camera.to_ground(self._bays, MIN_DIP)
            apart = lengths(self._centres(self.camera, middles)[:, None] - bays.mean(axis=1))
            x, y = bay_shapes(bays)[2][apart.argmin(axis=1)].T
            self._bay_headings = np.where(apart.min(axis=1) < 2, np.arctan2(y, x), np.nan)
        kinds, turns = np.divmod(np.arange(len(_SIZES) * _HEADINGS), _HEADINGS)
        poses = np.zeros((len(kinds), len(cars), 6))
        poses[..., :2] = middles
        poses[..., 2] = np.nan_to_num(self._bay_headings) + turns[:, None] * 2 * np.pi / _HEADINGS
        kinds = np.broadcast_to(kinds[:, None], poses.shape[:2])
        for kept, steps in ((10, 2), (1, 6)):
            poses, costs = self._descend(poses, kinds, cars, steps)
            best = np.argsort(costs, axis=0)[:kept]
            poses, kinds = poses[best, cars], kinds[best, cars]
        self.kinds = np.asarray(kinds[0])
        self.poses, self.costs = poses[0], costs.min(axis=0)

    def _descend(self, poses: Array, kinds: Array, cars: Array, steps: int) -> tuple[Array, Array]:
        nudges = np.full((len(cars), 6), 0.02)
        nudges[:, :2] = self._noise[:, None] / 2
        misfits, damping = self._misfits(self.camera, poses, kinds, cars), np.full(kinds.shape, 0.1)
        for _ in range(steps):
            nudged = [
                self._misfits(self.camera, poses + nudges * e, kinds, cars) for e in np.eye(6)
            ]
            slopes = np.stack(nudged, axis=-2) - misfits[..., None, :]
            normal = slopes @ slopes.swapaxes(-1, -2) + damping[..., None, None] * np.eye(6)
            tried = poses - nudges * np.linalg.solve(normal, slopes @ misfits[..., None])[..., 0]
            after = self._misfits(self.camera, tried, kinds, cars)
            better = ((after**2).sum(axis=-1) < (misfits**2).sum(axis=-1))[..., None]
            poses, misfits = np.where(better, tried, poses), np.where(better, after, misfits)
            damping *= np.where(better[..., 0], 0.3, 8)
        return poses, (misfits**2).sum(axis=-1)

    def refine_camera(self, evidence: Sequence[Evidence]) -> None:
        """Moves the camera and the clearest cars together, then searches again under it."""
        clearness = self._noise * (1 - self._hidden.mean(axis=1)) ** 3 / (5 + self.costs)
        cars, aspect = np.argsort(-clearness)[:_CAMERA_CARS], self.camera.aspect

        def misfits(shifted: Array) -> Array:
            numbers = shifted - _SHIFT
            camera = camera_of(numbers[:5], aspect)
            bodies = self._misfits(camera, numbers[5:].reshape(-1, 6), self.kinds[cars], cars)
            return np.concatenate([residuals(camera, evidence, Hints()), bodies.ravel()])

        start = np.concatenate([numbers_of(self.camera), self.poses[cars].ravel()]) + _SHIFT
        own = np.kron(np.eye(len(cars)), np.ones((len(_DIRECTIONS) + 4, 6)))
        sparsity = np.pad(own, ((len(misfits(start)) - len(own), 0), (5, 0)))
        sparsity[:, :5] = 1
        free = np.repeat([[-np.inf], [np.inf]], 6 * len(cars), axis=1)
        lowest, highest = np.hstack([BOUNDS, free]) + _SHIFT
        fit = least_squares(
            misfits,
            start,
            bounds=(lowest, highest),
            jac_sparsity=sparsity,
            diff_step=np.full(len(start), 2e-5),
            x_scale="jac",
            max_nfev=25,
            ftol=1e-3,
        )
        self.camera = camera_of(fit.x[:5] - _SHIFT, aspect)
        self._search(self.poses[:, :2])

    def vehicles(self) -> list[Vehicle]:
        """Each one's score is its overlap with its silhouette, apart from nearer cars' pixels."""
        centres = self._centres(self.camera, self.poses).round(3).tolist()
        sizes = (_SIZES[self.kinds] * np.exp(self.poses[:, 3:])).round(3).tolist()
        vehicles = []
        for rank, points in enumerate(self._projected(self.camera, self.poses, self.kinds)):
            body = np.zeros(self._rank.shape, np.uint8)
            cv2.fillConvexPoly(body, cv2.convexHull(self._pixels(points.clip(-2, 3))), (1,))
            own, modelled = self._rank == rank, body.view(bool) & (self._rank >= rank)
            overlap = float(
                np.count_nonzero(own & modelled) / (np.count_nonzero(own | modelled) + 1)
            )
            heading = round(float(self.poses[rank, 2]), 4)
            vehicles.append(Vehicle(tuple(centres[rank]), heading, tuple(sizes[rank]), overlap))
        return vehicles

    @property
    def hidden_shares(self) -> Array:
        return self._hidden.mean(axis=1)
