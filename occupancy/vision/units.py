"""Zheng et al.'s slot status: a multinomial logistic regression over three adjacent slots."""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import expit, logit, softmax

from occupancy.vision.arrays import Array
from occupancy.vision.box_detector import WEIGHTS
from occupancy.vision.boxes import Vehicle
from occupancy.vision.site import Site
from occupancy.vision.visibility import unjudged_slots

SHIPPED_UNITS = WEIGHTS / "units.json"
HYPOTHESES = np.arange(8)[:, None] >> np.arange(3) & 1
"""(8, 3): which of a unit's slots each hypothesis has occupied."""
_FUSED_WEIGHT = 0.5


def unit_features(vehicles: Sequence[Vehicle], site: Site, units: Array) -> Array:
    """(units, 10): for each slot, what stands in it and how surely; then a constant."""
    features = np.zeros((len(site.centres), 3))
    for vehicle in vehicles:
        for slot, share in site.shares(vehicle).items():
            seen = share, share * vehicle.score, (share > 0.5) * vehicle.score
            features[slot] = np.maximum(features[slot], seen)
    return np.column_stack([features[units].reshape(-1, 9), np.ones(len(units))])


@cache
def shipped_coefficients() -> Array:
    return np.array(json.loads(SHIPPED_UNITS.read_text())["coefficients"])


def slot_odds(vehicles: Sequence[Vehicle], site: Site) -> Array:
    """The probability that each slot is occupied, by the vote of its units; else NaN."""
    odds = np.full(len(site.outlines), np.nan)
    if site.calibration.doubt or not len(units := site.units):
        return odds
    coefficients = shipped_coefficients()
    votes = softmax(unit_features(vehicles, site, units) @ coefficients, axis=1) @ HYPOTHESES
    counts = np.bincount(units.ravel(), minlength=len(odds))
    sums = np.bincount(units.ravel(), votes.ravel(), len(odds))
    # Finding no vehicle says nothing of a slot that is seen too poorly.
    counts[list(unjudged_slots(site, vehicles))] = 0
    return np.divide(sums, counts, out=odds, where=counts > 0)


def fused(p_reading: Array | float, p_units: Array | float) -> Array:
    """The reading moved by the units' opinion, where they have one."""
    reading, units = (logit(np.clip(p, 1e-4, 1 - 1e-4)) for p in (p_reading, p_units))
    return np.asarray(expit(reading + _FUSED_WEIGHT * np.nan_to_num(units)))
