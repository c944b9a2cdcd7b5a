import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support import lot
from training.simulator.demo_lot import CAMERAS, demo_moment, demo_plan, demo_scene
from training.simulator.truth import random_frame


@given(st.floats(0, 2e9))
def test_a_bay_is_occupied_exactly_when_a_cars_centre_is_in_it(time_s):
    moment = demo_moment(time_s)
    for bay in demo_plan().bays:
        depths = [
            cv2.pointPolygonTest(bay.corners.astype(np.float32), car.centre, True)
            for car in moment.cars
        ]
        assert abs(max(depths)) < 0.1 or (max(depths) > 0) == moment.occupied[bay.name]


def test_cars_arrive_and_leave():
    before, after = demo_moment(0).occupied, demo_moment(120).occupied
    assert {(before[name], after[name]) for name in before} >= {(True, False), (False, True)}


def test_a_car_is_drawn_where_its_outline_says():
    changed = cv2.absdiff(lot.image(("B3",)), lot.image(())).max(axis=2) > 25
    centre = np.argwhere(changed).mean(axis=0)[::-1] / (lot.WIDTH, lot.HEIGHT)
    assert (
        lot.NAMES[np.linalg.norm(lot.OUTLINES.bounds.mean(axis=1) - centre, axis=1).argmin()]
        == "B3"
    )


def test_the_demos_cameras_see_every_bay_and_some_twice():
    views = [
        sum(demo_scene(camera).outline(bay) is not None for camera in CAMERAS)
        for bay in demo_plan().bays
    ]
    assert set(views) == {1, 2}


def test_a_seed_fixes_a_scene():
    assert random_frame(5).read() == random_frame(5).read() != random_frame(6).read()
