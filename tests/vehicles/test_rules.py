from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.vision.boxes import Vehicle
from occupancy.vision.calibration import Calibration
from occupancy.vision.ground import GroundCamera
from occupancy.vision.odds import fused
from occupancy.vision.outlines import Outlines, box_outline
from occupancy.vision.parking_rules import Rules, judge
from occupancy.vision.site import Site
from occupancy.vision.units import slot_odds

CAMERA = GroundCamera(aspect=0.5625, focal=0.8, tilt=(0.8, 0), height_m=16)
BAYS = [box_outline(2.5 * n - 7.5, 15, 2.5 * n - 5, 20) for n in range(6)]
MIDDLE = -1.25, 17.5
"""Of the third bay."""


def site_of(bays=BAYS, camera=CAMERA, size=(1280, 720), **zones):
    return Site(
        Outlines([camera.to_image(b) for b in bays]), size, Calibration(camera=camera), **zones
    )


def car(right=0.0, ahead=0.0, **others):
    return Vehicle((MIDDLE[0] + right, MIDDLE[1] + ahead), np.pi / 2, (4.4, 1.8, 1.5), **others)


def verdict(vehicle, site=None, **rules):
    return judge([vehicle], site or site_of(), Rules(**rules)).vehicles[0]


@pytest.mark.parametrize(
    ("right", "ahead", "violation", "slots", "overhang_m"),
    [
        (0, 0, None, [2], 0),
        (0.55, 0, None, [2], 0.2),
        (0.78, 0, "over_line", [2], 0.43),
        (1.2, 0, "two_slots", [2, 3], 0.85),
        (0, -1.5, None, [2], 1.2),
        (0, -2.2, "over_line", [2], 1.9),
        (0, -6, "outside", [], 0),
    ],
)
def test_the_verdict_follows_the_overhang(right, ahead, violation, slots, overhang_m):
    judged = verdict(car(right, ahead))
    assert (judged.judged, judged.violation, judged.slots) == (True, violation, slots)
    assert judged.overhang_m == pytest.approx(overhang_m, abs=0.01)


@given(st.floats(-3, 3), st.floats(-4, 4), st.floats(0, 1))
def test_wider_margins_never_add_a_violation(right, ahead, extra):
    lenient = verdict(car(right, ahead), side_margin_m=0.3 + extra, end_margin_m=1 + extra)
    assert verdict(car(right, ahead)).violation or not lenient.violation


def test_the_papers_bare_enlargement_can_be_set():
    assert verdict(car(0.5), side_margin_m=0, end_margin_m=0).violation == "over_line"


def test_only_a_straddling_car_blocks_slots():
    assert judge([car(1.2)], site_of(), Rules()).blocked == {2, 3}
    assert judge([car(0.3), car(0, -6)], site_of(), Rules()).blocked == set()


def test_beyond_the_area_only_a_no_parking_zone_counts():
    area, zone = (CAMERA.to_image(box_outline(*b)) for b in ((-9, 14, 9, 21), (-4, 9, 2, 13.5)))
    assert not verdict(car(0, -6), site_of(area=area)).judged
    assert verdict(car(0, -6), site_of(area=area, no_parking=[zone])).violation == "outside"


def test_a_kerbside_car_is_judged_along_the_kerb():
    kerb = site_of([box_outline(6 * n - 9, 16.4, 6 * n - 3, 18.6) for n in range(3)])
    along = [verdict(Vehicle((x, 17.5), 0, (4.4, 1.8, 1.5)), kerb).violation for x in (0, 1.5, 2.9)]
    assert along == [None, None, "two_slots"]


@pytest.mark.parametrize("unsure", [{"score": 0.35}, {"spread_m": (0.5, 0.6)}])
def test_an_unsure_box_is_not_judged(unsure):
    judged = verdict(car(1.2, **unsure))
    assert (judged.judged, judged.violation) == (False, None)


def test_an_overhang_within_the_boxs_own_error_is_no_verdict():
    assert not verdict(car(0.75, spread_m=(0.2, 0.2))).judged
    assert verdict(car(1.0, spread_m=(0.2, 0.2))).violation


def test_a_car_where_the_row_would_go_on_offends_only_within_a_drawn_area():
    assert not verdict(car(10)).judged
    assert verdict(car(10), site_of(area=box_outline(0, 0, 1, 1))).violation == "outside"


def test_slots_that_cannot_be_judged_say_why():
    doubted = replace(site_of(), calibration=Calibration(camera=CAMERA, doubt="One row"))
    for site, reason in ((site_of(size=(240, 135)), "small"), (doubted, "uncalibrated")):
        survey = judge([car(1.2)], site, Rules())
        assert (survey.unjudged[2], survey.vehicles[0].violation, survey.blocked) == (
            reason,
            None,
            set(),
        )
    assert judge([], site_of([*BAYS, box_outline(13, 15, 15.5, 20)]), Rules()).unjudged == {
        6: "cut_off"
    }


def test_a_triangle_is_no_bay_to_judge_by():
    assert not verdict(car(), site_of([bay[:3] for bay in BAYS])).judged


def test_a_slot_behind_a_van_is_hidden():
    low = GroundCamera(aspect=0.5625, focal=1.6, tilt=(1.35, 0), height_m=3.5)
    site = site_of([box_outline(-2.5, y, 2.5, y + 2.5) for y in (12, 14.5)], low, (2560, 1440))
    assert judge([], site, Rules()).unjudged == {}
    van = Vehicle((0, 13.25), 0, (5.2, 2, 2.3))
    assert judge([van], site, Rules()).unjudged == {1: "hidden"}


def test_units_are_three_adjacent_slots_of_one_row():
    behind = [bay + (0, 5) for bay in BAYS]
    units = {tuple(sorted(unit)) for unit in site_of(BAYS + behind).units.tolist()}
    assert units == {(n, n + 1, n + 2) for n in (0, 1, 2, 3, 6, 7, 8, 9)}


def test_the_shipped_regression_reads_states_from_boxes():
    odds = slot_odds(judge([car(score=0.9), car(5, score=0.9)], site_of(), Rules()), site_of())
    assert (odds > 0.5).tolist() == [False, False, True, False, True, False]
    assert fused(0.45, odds[2]) > 0.5 > fused(0.55, odds[0])
    assert fused(0.3, np.nan) == pytest.approx(0.3)
