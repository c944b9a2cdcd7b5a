"""Zheng et al.'s slot status: a multinomial logistic regression over three adjacent slots."""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import softmax

from occupancy.vision.arrays import Array
from occupancy.vision.box_detector import WEIGHTS
from occupancy.vision.boxes import Vehicle
from occupancy.vision.parking_rules import Survey
from occupancy.vision.site import Site

SHIPPED_UNITS = WEIGHTS / "units.json"
HYPOTHESES = np.arange(8)[:, None] >> np.arange(3) & 1
"""(8, 3): which of a unit's slots each hypothesis has occupied."""


def unit_features(vehicles: Sequence[Vehicle], site: Site, units: Array) -> Array:
    """(units, 10): for each slot, what stands in it and how surely; then a constant."""
    features = np.zeros((len(site.centres), 3))
    for vehicle, shares in zip(vehicles, site.shares(vehicles), strict=True):
        for slot, share in shares.items():
            seen = share, share * vehicle.score, (share > 0.5) * vehicle.score
            features[slot] = np.maximum(features[slot], seen)
    return np.column_stack([features[units].reshape(-1, 9), np.ones(len(units))])


@cache
def shipped_coefficients() -> Array:
    return np.array(json.loads(SHIPPED_UNITS.read_text())["coefficients"])


def slot_odds(survey: Survey, site: Site) -> Array:
    """The probability that each slot is occupied, by the vote of its units; else NaN."""
    if site.calibration.doubt or not len(units := site.units):
        return np.full(len(site.outlines), np.nan)
    features = unit_features([each.vehicle for each in survey.vehicles], site, units)
    odds = votes_by_slot(features @ shipped_coefficients(), units, len(site.outlines))
    # Finding no vehicle says nothing of a slot that is seen too poorly.
    odds[list(survey.unjudged)] = np.nan
    return odds


def votes_by_slot(logits: Array, units: Array, slots: int) -> Array:
    """From each unit's logits of the hypotheses. NaN for a slot that is in no unit."""
    votes = softmax(logits, axis=1) @ HYPOTHESES
    counts = np.bincount(units.ravel(), minlength=slots)
    sums = np.bincount(units.ravel(), votes.ravel(), slots)
    return np.divide(sums, counts, out=np.full(slots, np.nan), where=counts > 0)
