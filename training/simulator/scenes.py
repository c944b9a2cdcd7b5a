"""Random lots for training: seen from poles, roofs, drones and garages, in any weather."""

from dataclasses import dataclass, replace

import numpy as np

from training.simulator.camera import SceneCamera
from training.simulator.cars import PlacedCar
from training.simulator.fleet import Fleet
from training.simulator.ground import Surface
from training.simulator.parking import FAULTS, park, park_badly
from training.simulator.plan import HATCHED, Bay, Plan, lay_out
from training.simulator.props import Prop, lamp_post, pillar, tree
from training.simulator.render import Light, Scene

_MOUNTS = {"pole": 0.33, "roof": 0.29, "overhead": 0.28, "garage": 0.1}


@dataclass(frozen=True)
class Parked:
    car: PlacedCar
    bay: Bay
    fault: str | None = None


@dataclass(frozen=True)
class RandomLot:
    scene: Scene
    mount: str
    parked: list[Parked]

    @property
    def cars(self) -> list[PlacedCar]:
        return [each.car for each in self.parked]

    @property
    def slots(self) -> list[Bay]:
        return [bay for bay in self.scene.plan.bays if bay.kind != HATCHED]


def random_lot(seed: int, size: tuple[int, int], fleet: Fleet, bad_share: float) -> RandomLot:
    rng = np.random.default_rng([seed, 1])
    mount = rng.choice(list(_MOUNTS), p=list(_MOUNTS.values()))
    plan = _random_plan(rng)
    scene = Scene(
        plan,
        _random_camera(plan, mount, size, rng),
        _random_surface(rng),
        random_light(plan, mount, rng),
        _random_props(plan, mount, rng),
        seed,
    )
    lot = RandomLot(scene, mount, [])
    fullness, sloppiness = rng.uniform(0.25, 1), rng.uniform(0.7, 1.7)
    taken = [bay for bay in lot.slots if rng.random() < fullness]
    faults = [rng.choice(FAULTS) if rng.random() < bad_share else None for _ in taken]
    # Offenders come first, and the others keep clear of them.
    for bay, fault in sorted(zip(taken, faults, strict=True), key=lambda pair: pair[1] is None):
        car = fleet.pick(rng)
        placed = park_badly(bay, car, rng, fault) if fault else park(bay, car, rng, sloppiness)
        if not any(placed.touches(other) for other in lot.cars):
            lot.parked.append(Parked(placed, bay, fault))
    return lot


def _random_plan(rng: np.random.Generator) -> Plan:
    angle = int(rng.choice([90, 60, 45, 0], p=[0.6, 0.15, 0.13, 0.12]))
    plan = lay_out(
        rows=int(rng.integers(2, 9)),
        bays_per_row=int(rng.integers(10, 21)) if angle else 8,
        angle_deg=angle,
        bay_width=rng.uniform(2.3, 2.9),
        bay_length=rng.uniform(4.6, 5.5) if angle else rng.uniform(5.5, 6.5),
        aisle=rng.uniform(4.5, 7),
        verge=rng.choice([0, 0, 1.6]),
    )
    kinds = rng.choice(
        ["standard", "accessible", "ev", HATCHED], len(plan.bays), p=[0.91, 0.04, 0.02, 0.03]
    )
    bays = tuple(replace(bay, kind=kind) for bay, kind in zip(plan.bays, kinds, strict=True))
    return replace(plan, bays=bays)


def _random_camera(
    plan: Plan, mount: str, size: tuple[int, int], rng: np.random.Generator
) -> SceneCamera:
    height, pitch, fov = {
        "pole": rng.uniform((6, 24, 55), (14, 58, 100)),
        "roof": rng.uniform((16, 22, 36), (42, 66, 72)),
        "overhead": rng.uniform((24, 76, 38), (62, 90, 72)),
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
    distortion = -rng.uniform(0, 0.33) if fov > 70 and rng.random() < 0.6 else 0.0
    return SceneCamera((x, y, height), yaw, pitch, fov, *size, rng.normal(0, 3), distortion)


def _random_surface(rng: np.random.Generator) -> Surface:
    tint = (0.75, 0.85, 1.15) if rng.random() < 0.1 else rng.normal(1, 0.035, 3)
    blue, green, red = rng.uniform(40, 200) * np.array(tint)
    return Surface(
        colour=(blue, green, red),
        roughness=rng.uniform(0.5, 2.5),
        paint=(60, 200, 232) if rng.random() < 0.2 else (232, 232, 232),
        paint_wear=0.8 * rng.random() ** 2,
        line_m=rng.uniform(0.06, 0.2),
        end_lines=rng.random() < 0.55,
        boxed=rng.random() < 0.4,
        double_lines=rng.random() < 0.1,
        paved=rng.random() < 0.25,
        snow=rng.uniform(0.2, 0.9) if rng.random() < 0.08 else 0,
        clutter=rng.uniform(0, 0.3),
    )


def random_light(plan: Plan, mount: str, rng: np.random.Generator) -> Light:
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
        for spot in spots[: rng.integers(6)]
    ]
    return (*trees, *map(lamp_post, spots[7:]))
