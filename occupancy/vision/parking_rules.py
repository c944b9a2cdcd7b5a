"""Judges how each vehicle is parked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np
from pydantic import BaseModel, Field

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.boxes import Vehicle, corners_of
from occupancy.vision.ground import cross, lengths
from occupancy.vision.site import Site
from occupancy.vision.visibility import Reason, unjudged_slots, widths_px

Violation = Literal["over_line", "two_slots", "outside"]
_SURE_SCORE = 0.6
# An excess below this many times the box's expected error is no verdict either way.
_DOUBTED_SPREADS = 0.8
_UNDRAWN_BAYS, _UNDRAWN_WITHIN_M = np.arange(1, 4), 1.5
_MAX_SPREAD_M = 0.3
_MIN_VEHICLE_PX, _MAX_CUT_CORNERS = 14, 3
# Shares of a footprint: in slots at all, in a second slot, and in a no-parking zone.
_IN_SLOTS, _IN_SECOND_SLOT, _IN_ZONE = 0.25, 0.25, 0.3
# Bumpers are rounded, so a car is at its full width only over this share of its length.
_FULL_WIDTH = 0.7
_FLANKS = (np.eye(4) * (1 + _FULL_WIDTH) + np.eye(4)[[1, 0, 3, 2]] * (1 - _FULL_WIDTH)) / 2


class Rules(BaseModel, frozen=True):
    length_factor: float = Field(default=1.2, ge=1, le=2)
    width_factor: float = Field(default=1.05, ge=1, le=2)
    """Each slot is enlarged by these, as in Zheng et al., and then by the margins."""
    side_margin_m: float = Field(default=0.25, ge=0, le=3)
    end_margin_m: float = Field(default=0.9, ge=0, le=5)


@dataclass(frozen=True)
class JudgedVehicle:
    vehicle: Vehicle
    footprint: Outline
    slots: list[int]
    """The outlines that it stands in, mostly in the first."""
    judged: bool
    violation: Violation | None
    overhang_m: float
    """How far it reaches beyond its slot's lines; 0 outside every slot."""
    is_beyond_area: bool = False

    def doubted(self) -> JudgedVehicle:
        return replace(self, judged=False, violation=None)


@dataclass(frozen=True)
class Survey:
    vehicles: list[JudgedVehicle]
    unjudged: dict[int, Reason]

    @property
    def blocked(self) -> set[int]:
        """The outlines that a straddling vehicle makes unusable."""
        return {s for each in self.vehicles if each.violation == "two_slots" for s in each.slots}


class _Seen(NamedTuple):
    vehicle: Vehicle
    on_ground: Array
    footprint: Outline
    shares: dict[int, float]
    is_clear: bool


def judge(vehicles: Sequence[Vehicle], site: Site, rules: Rules) -> Survey:
    unjudged = unjudged_slots(site, vehicles)
    if not (site.calibration.camera and vehicles):
        return Survey([], unjudged)
    corners = corners_of(vehicles)
    boxes = site.camera.to_image(corners)
    columns = corners[:, :4, :2], boxes[:, :4], site.shares(vehicles)
    seen = map(_Seen, vehicles, *columns, _are_clear(vehicles, boxes, site), strict=False)
    judged = [_judged(each, site, rules, unjudged) for each in seen]
    # Two cars do not fit in one slot, so a box that reaches into a taken one is misplaced.
    taken = {each.slots[0] for each in judged if each.judged and not each.violation}
    for index, each in enumerate(judged):
        if each.violation == "over_line" and each.slots[0] in taken:
            judged[index] = each.doubted()
    return Survey(judged, unjudged)


def excused(survey: Survey, zones: Sequence[Outline], is_resting: Sequence[bool]) -> Survey:
    """Outside its hours a no-parking zone is a place to park, unless another forbids it."""

    def may_stand(vehicle: JudgedVehicle) -> bool:
        pairs = zip(zones, is_resting, strict=True)
        rests = [rest for zone, rest in pairs if _share_in(vehicle.footprint, zone) >= _IN_ZONE]
        return bool(rests) and all(rests)

    vehicles = [
        replace(each, violation=None) if each.violation == "outside" and may_stand(each) else each
        for each in survey.vehicles
    ]
    return replace(survey, vehicles=vehicles)


def _judged(found: _Seen, site: Site, rules: Rules, unjudged: dict[int, Reason]) -> JudgedVehicle:
    vehicle, _, footprint, shares, is_clear = found
    violation: Violation | None = None
    slots, overhang, watched, is_plain = [], 0.0, True, True
    if sum(shares.values()) < _IN_SLOTS:
        violation = "outside"
        if site.area is None:
            watched = not _continues_a_row(vehicle, site)
        else:
            watched = _share_in(footprint, site.area) > 0.5
    else:
        home, *others = shares
        slots = [home]
        overhang, excess, spread = _overhang_m(found, site, home, rules)
        is_plain = not 0 < excess < _DOUBTED_SPREADS * spread
        if excess > 0:
            slots += [slot for slot in others if shares[slot] >= _IN_SECOND_SLOT]
            violation = "two_slots" if len(slots) > 1 else "over_line"
    if violation and any(_share_in(footprint, zone) >= _IN_ZONE for zone in site.no_parking):
        violation, watched = ("outside" if violation == "over_line" else violation), True
    # A car that reaches into a slot which the frame cuts may lie within the part that is not seen.
    seen = set(slots) - set(unjudged) if slots else unjudged.keys().isdisjoint(shares)
    judged = watched and seen and is_plain and is_clear and not site.calibration.doubt
    is_beyond = not watched and site.area is not None
    return JudgedVehicle(
        vehicle, footprint, slots, bool(judged), violation if judged else None, overhang, is_beyond
    )


def _overhang_m(found: _Seen, site: Site, slot: int, rules: Rules) -> tuple[float, float, float]:
    """How far it reaches beyond the slot's lines and beyond what is allowed, and give or take."""
    width, length, axis = (column[slot] for column in site.shapes)
    bay, corners = site.bays[slot] - site.centres[slot], found.on_ground - site.centres[slot]
    ends, reaches = (bay @ axis).tolist(), (corners @ axis).tolist()
    at_ends = max(max(reaches) - max(ends), min(ends) - min(reaches))
    at_sides = float(np.abs(cross(axis, _FLANKS @ corners)).max() - width / 2)
    allowed_at_sides = width * (rules.width_factor - 1) / 2 + rules.side_margin_m
    allowed_at_ends = length * (rules.length_factor - 1) / 2 + rules.end_margin_m
    excess, overhang, spread = max(
        (at_sides - allowed_at_sides, at_sides, found.vehicle.spread_m[1]),
        (at_ends - allowed_at_ends, at_ends, found.vehicle.spread_m[0]),
    )
    return max(float(overhang), 0.0), float(excess), spread


def _continues_a_row(vehicle: Vehicle, site: Site) -> bool:
    """Whether it stands just where a row's next bays would be, which are likely left undrawn."""
    units = site.units
    ends, middles = np.concatenate([units[:, :2], units[:, :0:-1]]).T
    steps = site.centres[ends] - site.centres[middles]
    places = site.centres[ends] + _UNDRAWN_BAYS[:, None, None] * steps
    heading = np.array([np.cos(vehicle.heading), np.sin(vehicle.heading)])
    parallel = np.abs(site.shapes[2][ends] @ heading) > 0.85
    return bool((parallel & (lengths(places - vehicle.centre) < _UNDRAWN_WITHIN_M)).any())


def _are_clear(vehicles: Sequence[Vehicle], boxes: Array, site: Site) -> Array:
    sure = [each.score >= _SURE_SCORE and each.spread_m[1] <= _MAX_SPREAD_M for each in vehicles]
    large = widths_px(boxes[:, :4], site.frame_size) >= _MIN_VEHICLE_PX
    whole = (np.abs(boxes - 0.5) > 0.5).sum(axis=(1, 2)) <= _MAX_CUT_CORNERS
    return large & whole & sure


def _share_in(footprint: Outline, polygon: Outline) -> float:
    """By nine spots under the vehicle, since a zone need not be convex."""
    first, second, _, fourth = footprint
    steps = (1 / 6, 1 / 2, 5 / 6)
    spots: list[Array] = [
        first + along * (second - first) + across * (fourth - first)
        for along in steps
        for across in steps
    ]
    contour = np.asarray(polygon, np.float32)
    return sum(cv2.pointPolygonTest(contour, spot.tolist(), False) > 0 for spot in spots) / 9
