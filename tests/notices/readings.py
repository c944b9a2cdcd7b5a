"""Readings put straight into the pipeline, so that hours of parking cost no pictures."""

from occupancy.pipeline.states import record_readings
from tests.support import lot


def read(installed, taken, at, unseen=(), camera=None):
    """`at` is a moment, or seconds from the start."""
    viewpoint = (camera or installed.camera).viewpoints.get()
    keys = dict(installed.lot.slots.values_list("name", "pk"))
    readings = {
        str(keys[name]): (0.99 if name in taken else 0.01, 1)
        for name in lot.NAMES
        if name not in unseen
    }
    record_readings(viewpoint, readings, installed.at(at) if isinstance(at, int) else at)
