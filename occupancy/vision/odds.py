"""Arithmetic on probabilities and their log odds. SciPy's would take half a second to import."""

import numpy as np

from occupancy.vision.arrays import Array

_FUSED_WEIGHT = 0.5


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def fused(p_reading: Array | float, p_units: Array | float) -> Array:
    """The reading moved by the opinion of the three-slot units, where they have one."""
    clipped = (np.clip(p, 1e-4, 1 - 1e-4) for p in (p_reading, p_units))
    reading, units = (np.log(p / (1 - p)) for p in clipped)
    return np.asarray(sigmoid(reading + _FUSED_WEIGHT * np.nan_to_num(units)))
