import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import parking, slot_finding
from benchmarks.common import acpds_valid
from occupancy.vision.frames import encode_jpeg
from occupancy.vision.outlines import overlap
from occupancy.vision.parking_rules import Rules, judge
from occupancy.vision.second_opinion import confirmed
from occupancy.vision.slot_finding.paint import PX_PER_M, painted_bays
from occupancy.vision.slot_finding.proposals import SlotFinder
from occupancy.vision.slot_finding.rows import row_name
from occupancy.vision.vehicles import SHIPPED_VEHICLES, VehicleReader
from tests.support import lot
from tests.support.needs import real_data
from tests.support.processes import run_command
from tests.support.vehicles import car
from training.formats.recognition import load_dataset

CARS = [car("A1", seed=1), car("B5", seed=2), car("A3", east=1.2), car("B2", north=-5.5, seed=4)]


@pytest.fixture(scope="module")
def finder():
    return SlotFinder()


@pytest.fixture
def folder(tmp_path):
    files = {"a.jpg": encode_jpeg(lot.SCENE.render(CARS)), "black.jpg": lot.black_frame()}
    return lot.write_files(tmp_path, files | {"layout.json": json.dumps(lot.layout())})


def test_the_vehicle_network_is_small():
    assert SHIPPED_VEHICLES.stat().st_size < 25_000_000


def test_classify_judges_each_vehicle_and_offers_no_blocked_slot(folder):
    options = "--vehicles", "--layout", folder / "layout.json", "--draw", folder / "out"
    result = run_command("classify", *options, folder / "a.jpg", folder / "black.jpg")
    seen, black = map(json.loads, result.stdout.splitlines())
    verdicts = {(*sorted(v["slots"]), v["violation"]) for v in seen["vehicles"] if v["judged"]}
    assert verdicts == {("A1", None), ("B5", None), ("A3", "A4", "two_slots"), ("outside",)}
    taken = {slot["id"] for slot in seen["slots"] if slot["state"] != "free"}
    assert taken == {"A1", "A3", "A4", "B5"}
    assert (black["vehicles"], black["slots"][0]["state"]) == ([], "unknown")


def test_classify_says_when_it_cannot_calibrate(folder):
    (folder / "layout.json").write_text(json.dumps({"slots": []}))
    result = run_command(
        "classify", "--vehicles", "--layout", folder / "layout.json", folder / "a.jpg"
    )
    assert "five points" in json.loads(result.stdout)["calibration"]


def test_a_box_on_bare_ground_is_not_blamed():
    pixels = lot.SCENE.render(CARS)
    survey, site = parking.surveyor_of(lot.OUTLINES.polygons, VehicleReader()).survey(pixels)
    (real,) = (each.vehicle for each in survey.vehicles if each.violation == "outside")
    phantom = replace(real, centre=(real.centre[0] + 7, real.centre[1]))
    both = judge([real, phantom], site, Rules())
    assert [each.violation for each in both.vehicles] == ["outside", "outside"]
    assert [v.violation for v in confirmed(both, pixels, site.camera).vehicles] == ["outside", None]


def test_real_cars_pass_until_their_layout_is_moved():
    frames = acpds_valid(real_data("acpds").parent)[::3]
    rows = parking.parked_cars(frames, VehicleReader())
    (cars, found, _, flagged), moved = ([int(cell.split()[0]) for cell in row[1:]] for row in rows)
    assert found > 0.9 * cars
    assert flagged < 0.05 * cars
    assert moved[3] > 0.8 * cars


@pytest.mark.parametrize("slant", [0, 0.5])
def test_painted_lines_give_bays_even_when_open_ended_or_partly_hidden(slant):
    top_view = np.full((260, 330, 3), 90, np.uint8)
    along, across = np.array([0, 5.0]), np.array([2.5, 2.5 * slant])
    starts = [np.array([3, 3]) + n * across for n in range(7)]
    for number, start in enumerate(starts):
        ends = PX_PER_M * np.array([start, start + along * (0.6 if number == 3 else 1)])
        cv2.line(top_view, *ends.round().astype(int).tolist(), (230,) * 3, 2)
    found = painted_bays(top_view, np.full((260, 330), 255, np.uint8)) / PX_PER_M
    for start in starts[:-1]:
        bay = start + np.array([0 * along, across, across + along, along])
        assert max(overlap(bay, quad) for quad in found) > 0.7


def test_find_slots_prints_a_layout_that_classify_takes(folder):
    found = run_command("find_slots", "--draw", folder / "drawn.jpg", folder / "a.jpg").stdout
    slots = json.loads(found)["slots"]
    polygons = [np.array(slot["polygon"]) for slot in slots]
    assert slot_finding.matches(polygons, lot.OUTLINES.polygons) == len(slots) == 12
    assert [slot["id"] for slot in slots] == [f"{row}{n}" for row in "AB" for n in range(1, 7)]
    (folder / "found.json").write_text(found)
    assert (
        run_command("classify", "--layout", folder / "found.json", folder / "a.jpg").returncode == 0
    )


def test_find_slots_refuses_two_cameras_frames(folder):
    (folder / "b.jpg").write_bytes(encode_jpeg(lot.image()[:300]))
    result = run_command("find_slots", folder / "a.jpg", folder / "b.jpg")
    assert (result.returncode, result.stdout) == (1, "")
    assert "b.jpg: its shape" in result.stderr


@pytest.mark.parametrize("shape", [(1, 1), (600, 800), (4, 3000)])
def test_a_blank_frame_has_no_slots(finder, shape):
    assert finder.find([np.full((*shape, 3), 90, np.uint8)]) == []


def test_slots_are_found_in_real_photos(finder):
    photos = [[frame] for frame in load_dataset(real_data("aerial")).frames[:6]]
    assert float(slot_finding.scores(photos, finder)[3]) > 0.9


def test_rows_are_named_like_a_spreadsheets_columns():
    assert [row_name(number) for number in (0, 25, 26, 27, 702)] == ["A", "Z", "AA", "AB", "AAA"]
