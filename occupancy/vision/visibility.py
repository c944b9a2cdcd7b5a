"""Which slots a camera sees well enough to judge the parking in them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from occupancy.vision.arrays import Array
from occupancy.vision.boxes import Vehicle
from occupancy.vision.ground import lengths, mid_lines, rotated
from occupancy.vision.site import Site
from occupancy.vision.vehicles import USUAL_SCALE, network_scale

Reason = Literal["small", "cut_off", "hidden", "uncalibrated"]
MIN_SLOT_PX = 25
_EDGE = 0.002
_MAX_HIDDEN = 0.7
_WAIST_M, _OWN_WITHIN_M = 0.9, 1.6
_BODY_SPOTS = np.array([(along, across) for along in (-1.6, 0, 1.6) for across in (-0.6, 0, 0.6)])


def widths_px(quads: Array, frame_size: tuple[int, int]) -> Array:
    """Each quad's shorter mid-line, less what the network loses by shrinking a very large frame."""
    kept = min(1, network_scale(*frame_size) / USUAL_SCALE)
    return kept * lengths(mid_lines(quads * frame_size)).min(axis=-1)


def unjudged_slots(site: Site, vehicles: Sequence[Vehicle]) -> dict[int, Reason]:
    outlines = site.outlines
    if site.calibration.doubt or not site.calibration.camera:
        return dict.fromkeys(range(len(outlines)), "uncalibrated")
    tests: dict[Reason, Array] = {
        "hidden": _hidden_shares(site, vehicles) > _MAX_HIDDEN,
        "cut_off": np.abs(outlines.bounds - 0.5).max(axis=(1, 2)) > 0.5 - _EDGE,
        # A triangle does not say where a bay's lines are.
        "uncalibrated": np.array([len(polygon) < 4 for polygon in outlines.polygons]),
        "small": widths_px(outlines.quads, site.frame_size) < MIN_SLOT_PX,
    }
    return {
        slot: reason for reason, failed in tests.items() for slot in np.flatnonzero(failed).tolist()
    }


def _hidden_shares(site: Site, vehicles: Sequence[Vehicle]) -> Array:
    """How much of a car in each slot would be behind the vehicles in others."""
    if not vehicles or not len(site.bays):
        return np.zeros(len(site.bays))
    centres, headings, sizes = (
        np.array([getattr(v, name) for v in vehicles]) for name in ("centre", "heading", "size")
    )
    x, y = site.shapes[2].T
    spots = site.centres[:, None] + rotated(_BODY_SPOTS, np.arctan2(y, x)[:, None])
    index, camera_m = KDTree(centres), site.camera.height_m
    hidden = np.zeros(spots.shape[:2], bool)
    for height_m in (1.05, 1.2, 1.35, 1.7):
        # Where each spot's line of sight passes this height.
        passing = spots * (camera_m - height_m) / max(camera_m - _WAIST_M, 0.1)
        nearest = np.asarray(index.query(passing)[1])
        local = rotated(passing - centres[nearest], -headings[nearest])
        inside = (np.abs(local) < sizes[nearest, :2] * (0.38, 0.45)).all(axis=-1)
        is_own = lengths(centres[nearest] - site.centres[:, None]) < _OWN_WITHIN_M
        hidden |= inside & (sizes[nearest, 2] > height_m) & ~is_own
    return hidden.mean(axis=1)
