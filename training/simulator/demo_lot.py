"""The demo's lot, seen by two cameras whose views overlap."""

from dataclasses import replace
from functools import cache

import numpy as np

from occupancy.vision.arrays import Image
from training.simulator.camera import SceneCamera
from training.simulator.cars import PlacedCar, random_car
from training.simulator.ground import Surface
from training.simulator.plan import Plan, lay_out
from training.simulator.props import lamp_post, tree
from training.simulator.render import Light, Scene
from training.simulator.traffic import Moment, moment_at

SEED = 7
CAMERAS = {
    "west": SceneCamera((13.0, -15.0, 25.0), 4, 41, 66, 1280, 720),
    "east": SceneCamera((34.0, 49.0, 25.0), 184, 41, 66, 1280, 720),
}
STRADDLED = ("A6", "A7")
_OFFENCE_S, _AWAY_S = 480, 60
_KINDS = {"A1": "accessible", "A2": "accessible", "A3": "accessible"} | {
    f"D{number}": "ev" for number in range(15, 19)
}


@cache
def demo_plan() -> Plan:
    plan = lay_out(rows=4, bays_per_row=18)
    bays = tuple(replace(bay, kind=_KINDS.get(bay.name, bay.kind)) for bay in plan.bays)
    return replace(plan, bays=bays)


@cache
def demo_scene(camera: str) -> Scene:
    plan, rng = demo_plan(), np.random.default_rng(SEED)
    verge_y = sum(plan.verges[0]) / 2
    edges = [(x, y) for x in np.arange(-8.0, 58, 7) for y in (-5.5, plan.depth + 4.5)]
    edges += [(x, y) for x in (-9.0, plan.width + 9) for y in np.arange(2.0, 36, 7)]
    props = [tree((x + rng.normal(0, 0.8), y), rng.uniform(1.4, 2.1), rng) for x, y in edges]
    props += [lamp_post((x, verge_y)) for x in (7.8, 23.4, 39.0)]
    return Scene(plan, CAMERAS[camera], Surface(), Light(), tuple(props), SEED)


def demo_moment(time_s: float) -> Moment:
    """Ordinary traffic, and two offenders that take turns to leave for a minute."""
    moment = moment_at(demo_plan(), SEED, time_s, spared=STRADDLED)
    bays = {bay.name: bay for bay in demo_plan().bays}
    first, second = (bays[name] for name in STRADDLED)
    spots = [
        ((0.55 * first.centre[0] + 0.45 * second.centre[0], first.centre[1]), first.heading + 0.06),
        ((bays["D13"].centre[0], bays["D13"].aisle_y + 1.6), 0.03),
    ]
    standing = []
    for number, (centre, heading) in enumerate(spots):
        visit, into_s = divmod(time_s + number * _OFFENCE_S / 2, _OFFENCE_S)
        standing.append(into_s > _AWAY_S)
        if standing[-1]:
            car = random_car(np.random.default_rng([SEED, number, int(visit)]))
            moment.cars.append(PlacedCar(car, centre, heading))
    moment.occupied.update({first.name: standing[0], second.name: False})
    return moment


def demo_frame(camera: str, time_s: float) -> Image:
    return demo_scene(camera).render(demo_moment(time_s).cars, noise_seed=int(time_s * 10))
