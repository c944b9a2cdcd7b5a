"""Random labelled scenes for training: poles, roofs, drones and garages, in any weather."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.frames import encode_jpeg
from training.formats.dataset import LabelledFrame, SlotLabel
from training.simulator.camera import NEAR_M, PinholeCamera
from training.simulator.cars import Car, PlacedCar, random_car
from training.simulator.ground import Surface, fill
from training.simulator.plan import Bay, Plan, lay_out, place, rectangle
from training.simulator.props import Prop, lamp_post, pillar, tree
from training.simulator.render import Light, Scene
from training.simulator.traffic import park

_SIZE = (768, 512)
_FLEET = 600
_MOUNTS = {"pole": 0.36, "roof": 0.26, "overhead": 0.26, "garage": 0.12}
_MIN_SLOT_PX = 14
# A bay hidden more than this has no fair answer, so it gets no label.
_MAX_HIDDEN = 0.72


def random_frame(seed: int) -> LabelledFrame:
    rng = np.random.default_rng([seed, 1])
    mount = rng.choice(list(_MOUNTS), p=list(_MOUNTS.values()))
    plan = _random_plan(rng)
    scene = Scene(
        plan,
        _random_camera(plan, mount, rng),
        _random_surface(rng),
        _random_light(plan, mount, rng),
        _random_props(plan, mount, rng),
        seed,
    )
    fullness, sloppiness = rng.uniform(0.25, 0.8), rng.uniform(0.7, 1.7)
    parked = {
        bay: park(bay, _fleet_car(int(rng.integers(_FLEET))), rng, sloppiness)
        for bay in plan.bays
        if rng.random() < fullness
    }
    cars = [*parked.values(), *_passing_cars(plan, rng)]
    jpeg = encode_jpeg(scene.render(cars, seed), int(rng.integers(60, 95)))
    labels = [
        SlotLabel(bay in parked, outline, bay.name)
        for bay, hidden in zip(plan.bays, _hidden_shares(scene, cars), strict=True)
        if hidden < _MAX_HIDDEN
        and (outline := scene.outline(bay)) is not None
        and (np.ptp(outline, axis=0) * _SIZE).max() >= _MIN_SLOT_PX
    ]
    return LabelledFrame(f"rendered/{mount}/{seed}.jpg", lambda: jpeg, labels, camera=str(seed))


@cache
def _fleet_car(number: int) -> Car:
    return random_car(np.random.default_rng([number, 2]))


def _random_plan(rng: np.random.Generator) -> Plan:
    angle = rng.choice([90, 60, 45, 0], p=[0.6, 0.15, 0.13, 0.12])
    plan = lay_out(
        rows=int(rng.integers(3, 7)),
        bays_per_row=int(rng.integers(10, 17)) if angle else 7,
        angle_deg=angle,
        bay_width=rng.uniform(2.3, 2.9),
        bay_length=rng.uniform(4.6, 5.5) if angle else rng.uniform(5.5, 6.5),
        aisle=rng.uniform(4.5, 7),
        verge=rng.choice([0, 1.6]),
    )
    kinds = rng.choice(["standard", "accessible", "ev"], len(plan.bays), p=[0.92, 0.05, 0.03])
    bays = tuple(replace(bay, kind=kind) for bay, kind in zip(plan.bays, kinds, strict=True))
    return replace(plan, bays=bays)


def _random_camera(plan: Plan, mount: str, rng: np.random.Generator) -> PinholeCamera:
    height, pitch, fov = {
        "pole": rng.uniform((6, 24, 55), (14, 55, 95)),
        "roof": rng.uniform((16, 22, 28), (40, 60, 62)),
        "overhead": rng.uniform((22, 80, 30), (50, 90, 55)),
        "garage": rng.uniform((2.6, 14, 70), (3.6, 28, 100)),
    }[mount]
    yaw = rng.uniform(0, 360)
    if mount == "overhead" and rng.random() < 0.6:
        yaw = 90 * rng.integers(4) + rng.normal(0, 2)
    target = rng.uniform(0.3, 0.7, 2) * (plan.width, plan.depth)
    ahead = np.array([np.sin(np.radians(yaw)), np.cos(np.radians(yaw))])
    x, y = target - ahead * height / np.tan(np.radians(pitch))
    if mount == "garage":
        y = plan.bays[0].aisle_y
    return PinholeCamera((x, y, height), yaw, pitch, fov, *_SIZE)


def _random_surface(rng: np.random.Generator) -> Surface:
    tint = (0.75, 0.85, 1.15) if rng.random() < 0.1 else rng.normal(1, 0.035, 3)
    blue, green, red = rng.uniform(55, 180) * np.array(tint)
    return Surface(
        colour=(blue, green, red),
        roughness=rng.uniform(0.5, 2.5),
        paint=(60, 200, 232) if rng.random() < 0.2 else (232, 232, 232),
        paint_wear=rng.uniform(0, 0.8),
        line_m=rng.uniform(0.08, 0.2),
        end_lines=rng.random() < 0.55,
        paved=rng.random() < 0.25,
        snow=rng.uniform(0.2, 0.9) if rng.random() < 0.08 else 0,
        clutter=rng.uniform(0, 0.3),
    )


def _random_light(plan: Plan, mount: str, rng: np.random.Generator) -> Light:
    night = rng.random() < (0.7 if mount == "garage" else 0.2)
    lamps = rng.random((int(rng.integers(3, 9)) if night else 0, 2)) * (plan.width, plan.depth)
    return Light(
        sun_azimuth_deg=rng.uniform(0, 360),
        sun_elevation_deg=rng.uniform(18, 70),
        sunshine=rng.uniform(0.3, 0.72) if rng.random() < 0.6 and mount != "garage" else 0.08,
        reflections=rng.uniform(0.1, 0.6) if night else rng.uniform(0.4, 1.8),
        lamps=tuple(map(tuple, lamps)),
        lamp_colour=(0.45, 0.8, 1.1) if rng.random() < 0.5 else (0.95, 0.95, 0.9),
        fog=rng.uniform(0.3, 0.7) if rng.random() < 0.06 and not night else 0,
        glare_at=(rng.random(), 0.5 * rng.random()) if rng.random() < 0.1 else None,
    )


def _random_props(plan: Plan, mount: str, rng: np.random.Generator) -> tuple[Prop, ...]:
    def head_of(bay: Bay) -> tuple[float, float]:
        x, y = bay.corners[2]
        return x, y

    if mount == "garage":
        return tuple(
            pillar(tuple(bay.corners[0]), 0.45, 3.8, (170, 172, 175)) for bay in plan.bays[::3]
        )
    spots = [head_of(plan.bays[index]) for index in rng.integers(len(plan.bays), size=10)]
    trees = [
        tree(spot, rng.uniform(0.9, 2.2), rng, leaves=int(rng.integers(120, 700)))
        for spot in spots[: rng.integers(7)]
    ]
    return (*trees, *map(lamp_post, spots[7:]))


def _passing_cars(plan: Plan, rng: np.random.Generator) -> list[PlacedCar]:
    aisles = sorted({round(bay.aisle_y, 2) for bay in plan.bays})
    return [
        PlacedCar(_fleet_car(int(rng.integers(_FLEET))), (rng.uniform(0, plan.width), y), 0.0)
        for y in aisles
        if rng.random() < 0.5
    ]


def _hidden_shares(scene: Scene, cars: list[PlacedCar]) -> list[float]:
    """How much of a car in each bay would be behind nearer things."""
    camera = scene.camera.scaled(0.4)
    nearest = np.full((camera.height, camera.width), np.inf, np.float32)

    def silhouette(points: Array) -> Array:
        pixels, depths = camera.project(points.reshape(-1, 3))
        if depths.min() < NEAR_M:
            return np.full((3, 2), -10.0)
        return cv2.convexHull(pixels.astype(np.float32))[:, 0]

    solids = [(scene.range_m(car.centre), car.quads) for car in cars]
    solids += [
        (scene.range_m(p.centre), p.mesh.quads[p.mesh.layers == p.mesh.layers.max()])
        for p in scene.props
    ]
    for range_m, quads in sorted(solids, key=lambda solid: -solid[0]):
        fill(nearest, silhouette(quads), (range_m,))
    body = np.array([(*corner, z) for corner in rectangle(3.8, 1.6) for z in (0.2, 1.2)])
    shares = []
    for bay in scene.plan.bays:
        covered = np.zeros(nearest.shape, np.uint8)
        fill(covered, silhouette(place(body, bay.centre, bay.heading)), (1,))
        ranges = nearest[covered > 0]
        shares.append(
            float((ranges < scene.range_m(bay.centre) - 0.9).mean()) if len(ranges) else 1.0
        )
    return shares
