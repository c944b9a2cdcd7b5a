"""Renders random lots with their exact labels: slots' states, and vehicles' boxes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.boxes import Vehicle
from occupancy.vision.frames import encode_jpeg
from occupancy.vision.outlines import overlap
from training.formats.box_frames import BoxFrame
from training.formats.dataset import LabelledFrame, SlotLabel
from training.simulator.camera import NEAR_M, SceneCamera
from training.simulator.cars import PlacedCar
from training.simulator.fleet import Fleet
from training.simulator.ground import Surface, fill
from training.simulator.plan import Plan, place, rectangle
from training.simulator.render import Scene
from training.simulator.scenes import RandomLot, random_light, random_lot

_MIN_SLOT_PX = 14
# What is hidden more than this has no fair answer, so it gets no label.
MAX_HIDDEN = 0.72
_UNCLEAR_ABOVE = 0.06


def random_frame(seed: int, fleet: Fleet = Fleet()) -> LabelledFrame:  # noqa: B008
    lot = random_lot(seed, (768, 512), fleet, bad_share=0.06)
    scene, jpeg = lot.scene, _photographed(lot.scene, lot.cars, seed)
    taken = {each.bay for each in lot.parked if not each.fault}
    offenders = [each.car.footprint for each in lot.parked if each.fault]
    body = np.array([(*corner, z) for corner in rectangle(3.8, 1.6) for z in (0.2, 1.2)])
    ghosts = [(bay.centre, place(body, bay.centre, bay.heading)) for bay in lot.slots]
    labels = [
        SlotLabel(bay in taken, outline, bay.name)
        for bay, hidden in zip(lot.slots, hidden_shares(scene, lot.cars, ghosts), strict=True)
        if hidden < MAX_HIDDEN
        and (outline := scene.outline(bay)) is not None
        and (np.ptp(outline, axis=0) * (768, 512)).max() >= _MIN_SLOT_PX
        and all(overlap(bay.corners, footprint) < _UNCLEAR_ABOVE for footprint in offenders)
    ]
    return LabelledFrame(f"rendered/{lot.mount}/{seed}.jpg", lambda: jpeg, labels, camera=str(seed))


def box_frame(lot: RandomLot) -> BoxFrame:
    scene, camera = lot.scene, lot.scene.camera
    pixels, depths = camera.project(np.array([bay.corners for bay in lot.slots]))
    bays = pixels[(depths.min(axis=1) > NEAR_M) & (not scene.surface.snow)] / (
        camera.width,
        camera.height,
    )
    jpeg = _photographed(scene, lot.cars, scene.seed)
    return BoxFrame(f"rendered/{scene.seed}", jpeg, camera.lens, *_labelled(scene, lot.cars), bays)


def with_added_cars(real: BoxFrame, photo: Image, fleet: Fleet, seed: int) -> BoxFrame:
    """A real frame with rendered cars on its empty ground, parked any way at all."""
    rng, camera = np.random.default_rng([seed, 3]), SceneCamera.of(real.ground_camera, 1024)
    plan = Plan((), (), 40, 40)
    light = replace(random_light(plan, "pole", rng), lamps=(), fog=0, glare_at=None)
    scene = Scene(plan, camera, Surface(), light, seed=seed, photo=photo)
    boxes = [camera.lens.to_image(vehicle.corners) for vehicle in real.vehicles]
    taken = np.zeros((camera.height // 4, camera.width // 4), np.uint8)
    for outline in (*boxes, *real.ignored):
        fill(taken, _hull(outline * taken.shape[::-1]), (1,))
    cars: list[PlacedCar] = []
    exposure = np.clip(photo.mean() / 115, 0.25, 1.1)
    for bay in camera.lens.to_ground(rng.permutation(real.bays)[:25], 0.05):
        east, north = max(bay[1] - bay[0], bay[2] - bay[1], key=lambda side: math.hypot(*side))
        wildness = rng.choice([0.2, 0.7, 3.0])
        x, y = bay.mean(axis=0) + rng.normal(0, wildness, 2)
        heading = math.atan2(north, east) + rng.normal(0, wildness / 4) + np.pi * rng.integers(2)
        car = fleet.pick(rng)
        car = replace(car, mesh=replace(car.mesh, colours=car.mesh.colours * exposure))
        placed, covered = PlacedCar(car, (x, y), heading), np.zeros_like(taken)
        fill(covered, _silhouette(camera.scaled(0.25), placed.quads), (1,))
        clear = np.count_nonzero(covered & taken) < 0.05 * np.count_nonzero(covered)
        if clear and not any(placed.touches(other) for other in cars):
            cars.append(placed)
    vehicles, ignored = _labelled(scene, cars)
    return replace(
        real,
        name=f"{real.name} with rendered cars",
        jpeg=_photographed(scene, cars, seed),
        vehicles=real.vehicles + vehicles,
        ignored=real.ignored + ignored,
    )


def vehicle_of(car: PlacedCar, camera: SceneCamera) -> Vehicle:
    x, y = camera.in_lens_frame(np.array(car.centre)).tolist()
    return Vehicle((x, y), car.heading + math.radians(camera.yaw_deg), car.car.size)


def _photographed(scene: Scene, cars: Sequence[PlacedCar], seed: int) -> bytes:
    return encode_jpeg(scene.render(cars, seed), int(np.random.default_rng(seed).integers(60, 95)))


def _labelled(scene: Scene, cars: Sequence[PlacedCar]) -> tuple[list[Vehicle], list[Array]]:
    """The cars that can be seen, and the outlines of those that hardly can."""
    camera, vehicles, ignored = scene.camera, [], []
    bodies = [(car.centre, car.quads) for car in cars if scene.may_see(car)]
    shares = hidden_shares(scene, cars, bodies)
    for car, hidden in zip(filter(scene.may_see, cars), shares, strict=True):
        if hidden < MAX_HIDDEN:
            vehicles.append(vehicle_of(car, camera))
        elif hidden < 0.97:
            ignored.append(_silhouette(camera, car.quads) / (camera.width, camera.height))
    return vehicles, ignored


def hidden_shares(
    scene: Scene, cars: Sequence[PlacedCar], bodies: Sequence[tuple[tuple[float, float], Array]]
) -> list[float]:
    """How much of each body, given by its centre and points, is behind nearer things."""
    camera = scene.camera.scaled(0.3)
    nearest = np.full((camera.height, camera.width), np.inf, np.float32)
    solids = [(scene.range_m(car.centre), car.quads) for car in cars if scene.may_see(car)]
    solids += [
        (scene.range_m(p.centre), p.mesh.quads[p.mesh.layers == p.mesh.layers.max()])
        for p in scene.props
    ]
    for range_m, quads in sorted(solids, key=lambda solid: -solid[0]):
        fill(nearest, _silhouette(camera, quads), (range_m,))
    shares = []
    for centre, points in bodies:
        covered = np.zeros(nearest.shape, np.uint8)
        fill(covered, _silhouette(camera, points), (1,))
        ranges = nearest[covered > 0]
        shares.append(float((ranges < scene.range_m(centre) - 0.9).mean()) if len(ranges) else 1.0)
    return shares


def _silhouette(camera: SceneCamera, points: Array) -> Array:
    flat = points.reshape(-1, 3)
    pixels, depths = camera.project(flat[:: len(flat) // 800 * 2 + 1])
    return _hull(pixels) if depths.min() > NEAR_M else np.full((3, 2), -10.0)


def _hull(points: Array) -> Array:
    return cv2.convexHull(np.asarray(points, np.float32))[:, 0]
