"""Arrivals and departures as a pure function of time, so any process can render any moment."""

from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from training.simulator.cars import PlacedCar, random_car
from training.simulator.parking import park
from training.simulator.plan import Bay, Plan

_MANOEUVRE_S = 5.0
_APPROACH_M = 9.0


@dataclass(frozen=True)
class Moment:
    cars: list[PlacedCar]
    occupied: dict[str, bool]
    """By bay name. A bay is occupied while a car's centre is inside it."""


def moment_at(plan: Plan, seed: int, time_s: float, spared: Container[str] = ()) -> Moment:
    """Each bay repeats a cycle of its own length, with a different car and stay each time.

    `spared` bays are left out.
    """
    cars, occupied = [], {}
    for index, bay in enumerate(plan.bays):
        if bay.name in spared:
            continue
        cycle_s, phase = _rhythm(seed, index)
        visit, into_s = divmod(time_s + phase * cycle_s, cycle_s)
        parked, stay = _visit(bay, seed, index, int(visit))
        progress = min(into_s, stay * cycle_s - into_s) / _MANOEUVRE_S
        occupied[bay.name] = False
        if progress > 0:
            cars.append(car := parked if progress >= 1 else _on_the_way(bay, parked, progress))
            occupied[bay.name] = bool(
                np.hypot(*np.subtract(car.centre, bay.centre)) < bay.length / 2
            )
    return Moment(cars, occupied)


@lru_cache(maxsize=1024)
def _rhythm(seed: int, index: int) -> tuple[float, float]:
    rng = np.random.default_rng([seed, index])
    return rng.uniform(150, 420), rng.random()


@lru_cache(maxsize=256)
def _visit(bay: Bay, seed: int, index: int, visit: int) -> tuple[PlacedCar, float]:
    """The car as parked, and the share of the cycle that it stays for."""
    rng = np.random.default_rng([seed, index, visit])
    return park(bay, random_car(rng), rng), rng.uniform(0.35, 0.9)


def _on_the_way(bay: Bay, parked: PlacedCar, progress: float) -> PlacedCar:
    """Along the aisle and round into the bay, slowing down."""
    end = np.array(parked.centre)
    bend = np.array([end[0], bay.aisle_y])
    start = bend - (_APPROACH_M, 0)
    t = 1 - (1 - progress) ** 1.5
    x, y = (1 - t) ** 3 * start + 3 * t * (1 - t) * bend + t**3 * end
    east, north = (1 - t) ** 2 * (bend - start) + t**2 * (end - bend)
    return PlacedCar(parked.car, (x, y), np.arctan2(north, east) + parked.heading - bay.heading)
