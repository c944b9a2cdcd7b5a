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

SHIPPED_UNITS = WEIGHTS / "units.json"
HYPOTHESES = np.arange(8)[:, None] >> np.arange(3) & 1
"""(8, 3): which of a unit's slots each hypothesis has occupied."""
_NEIGHBOURS = 6
_MAX_GAP_M = 7.5
_FUSED_WEIGHT = 0.5


def units_of(site: Site) -> Array:
    """(units, 3): each slot that has a neighbour on both sides along its row, between them."""
    if len(site.centres) < 3:
        return np.empty((0, 3), int)
    gaps, nearest = site.centre_index.query(site.centres, min(_NEIGHBOURS + 1, len(site.centres)))
    gaps, nearest = np.atleast_2d(gaps)[:, 1:], np.atleast_2d(nearest)[:, 1:]
    ways = (site.centres[nearest] - site.centres[:, None]) / np.maximum(gaps, 1e-6)[..., None]
    opposite = ((ways * ways[:, :1]).sum(axis=-1) < -0.8) & (gaps < _MAX_GAP_M)
    middles = np.flatnonzero(opposite.any(axis=1))
    return np.column_stack(
        [nearest[middles, 0], middles, nearest[middles, opposite[middles].argmax(axis=1)]]
    )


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


def slot_odds(vehicles: Sequence[Vehicle], site: Site, coefficients: Array | None = None) -> Array:
    """The probability that each slot is occupied, by the vote of its units; NaN if it has none."""
    odds = np.full(len(site.outlines), np.nan)
    if site.calibration.doubt or not len(units := units_of(site)):
        return odds
    coefficients = shipped_coefficients() if coefficients is None else coefficients
    votes = softmax(unit_features(vehicles, site, units) @ coefficients, axis=1) @ HYPOTHESES
    counts = np.bincount(units.ravel(), minlength=len(odds))
    sums = np.bincount(units.ravel(), votes.ravel(), len(odds))
    return np.divide(sums, counts, out=odds, where=counts > 0)


def fused(p_reading: Array | float, p_units: Array | float) -> Array:
    """The reading moved by the units' opinion, where they have one."""
    reading, units = (logit(np.clip(p, 1e-4, 1 - 1e-4)) for p in (p_reading, p_units))
    return np.asarray(expit(reading + _FUSED_WEIGHT * np.nan_to_num(units)))
