"""Judges how each vehicle is parked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.boxes import Vehicle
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

    def doubted(self) -> "JudgedVehicle":
        return replace(self, judged=False, violation=None)


@dataclass(frozen=True)
class Survey:
    vehicles: list[JudgedVehicle]
    unjudged: dict[int, Reason]

    @property
    def blocked(self) -> set[int]:
        """The outlines that a straddling vehicle makes unusable."""
        return {s for each in self.vehicles if each.violation == "two_slots" for s in each.slots}


def judge(vehicles: Sequence[Vehicle], site: Site, rules: Rules) -> Survey:
    unjudged = unjudged_slots(site, vehicles)
    if not site.calibration.camera:
        return Survey([], unjudged)
    judged = [_judged(vehicle, site, rules, unjudged) for vehicle in vehicles]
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


def _judged(
    vehicle: Vehicle, site: Site, rules: Rules, unjudged: dict[int, Reason]
) -> JudgedVehicle:
    footprint, shares = site.camera.to_image(vehicle.footprint), site.shares(vehicle)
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
        overhang, excess, spread = overhang_m(vehicle, site, home, rules)
        is_plain = not 0 < excess < _DOUBTED_SPREADS * spread
        if excess > 0:
            slots += [slot for slot in others if shares[slot] >= _IN_SECOND_SLOT]
            violation = "two_slots" if len(slots) > 1 else "over_line"
    if violation and any(_share_in(footprint, zone) >= _IN_ZONE for zone in site.no_parking):
        violation, watched = ("outside" if violation == "over_line" else violation), True
    # A car that reaches into a slot which the frame cuts may lie within the part that is not seen.
    seen = set(slots) - set(unjudged) if slots else unjudged.keys().isdisjoint(shares)
    judged = (
        watched
        and seen
        and is_plain
        and not site.calibration.doubt
        and _is_clear(vehicle, footprint, site)
    )
    return JudgedVehicle(
        vehicle, footprint, slots, bool(judged), violation if judged else None, overhang
    )


def overhang_m(vehicle: Vehicle, site: Site, slot: int, rules: Rules) -> tuple[float, float, float]:
    """How far it reaches beyond the slot's lines and beyond what is allowed, and give or take."""
    width, length, axis = (column[slot] for column in site.shapes)
    bay, corners = site.bays[slot] - site.centres[slot], vehicle.footprint - site.centres[slot]
    ends = bay @ axis
    at_ends = max((corners @ axis).max() - ends.max(), ends.min() - (corners @ axis).min())
    flanks = corners + (corners[[1, 0, 3, 2]] - corners) * (1 - _FULL_WIDTH) / 2
    at_sides = float(np.abs(cross(axis, flanks)).max() - width / 2)
    allowed_at_sides = width * (rules.width_factor - 1) / 2 + rules.side_margin_m
    allowed_at_ends = length * (rules.length_factor - 1) / 2 + rules.end_margin_m
    excess, overhang, spread = max(
        (at_sides - allowed_at_sides, at_sides, vehicle.spread_m[1]),
        (at_ends - allowed_at_ends, at_ends, vehicle.spread_m[0]),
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


def _is_clear(vehicle: Vehicle, footprint: Outline, site: Site) -> bool:
    return bool(
        vehicle.score >= _SURE_SCORE
        and vehicle.spread_m[1] <= _MAX_SPREAD_M
        and widths_px(footprint, site.frame_size) >= _MIN_VEHICLE_PX
        and np.count_nonzero(np.abs(site.camera.to_image(vehicle.corners) - 0.5) > 0.5)
        <= _MAX_CUT_CORNERS
    )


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
