"""Puts a car in or near a bay, well or badly."""

import numpy as np

from training.simulator.cars import Car, PlacedCar
from training.simulator.plan import Bay

FAULTS = ("over_line", "two_slots", "outside")


def park(bay: Bay, car: Car, rng: np.random.Generator, sloppiness: float = 1.0) -> PlacedCar:
    along, across, turn = rng.normal(0, (0.2, 0.11, 0.025)).clip(-0.4, 0.4) * sloppiness
    return _placed(bay, car, along, across, turn + np.pi * (rng.random() < 0.25))


def park_badly(bay: Bay, car: Car, rng: np.random.Generator, fault: str) -> PlacedCar:
    side, flip = rng.choice([-1, 1]), np.pi * (rng.random() < 0.4)
    if fault == "outside":
        askew = rng.uniform(-np.pi, np.pi) if rng.random() < 0.3 else rng.normal(0, 0.08)
        return PlacedCar(car, (bay.centre[0], bay.aisle_y + rng.normal(0, 0.4)), askew + flip)
    spare, turn = (bay.width - car.size[1]) / 2, rng.normal(0, 0.07) + flip
    if fault == "two_slots" and bay.heading == 0:
        return _placed(bay, car, side * bay.length * rng.uniform(0.42, 0.5), 0, flip)
    if fault == "two_slots":
        across = bay.width * rng.uniform(0.44, 0.5)
        return _placed(bay, car, rng.normal(0, 0.3), side * across, turn)
    if bay.heading and rng.random() < 0.35:
        return _placed(bay, car, -rng.uniform(2.2, 2.9), rng.normal(0, 0.1), turn)
    return _placed(bay, car, rng.normal(0, 0.3), side * (spare + rng.uniform(0.5, 0.8)), turn)


def _placed(bay: Bay, car: Car, along: float, across: float, turn: float) -> PlacedCar:
    x, y = bay.to_world(np.array([along, across]))
    return PlacedCar(car, (x, y), bay.heading + turn)
