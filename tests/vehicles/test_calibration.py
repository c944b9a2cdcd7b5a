import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from occupancy.vision.boxes import Sightings, Vehicle
from occupancy.vision.calibration import Hints, calibrate, ground_grid
from occupancy.vision.ground import GroundCamera, lengths
from occupancy.vision.outlines import Outlines, box_outline
from training.simulator.camera import SceneCamera
from training.simulator.plan import lay_out

SIZE = 1280, 720
VIEWS = {
    "pole": SceneCamera((10, -9, 11), 15, 32, 75, *SIZE),
    "fisheye": SceneCamera((14, -3, 8), -10, 45, 98, *SIZE, roll_deg=5, distortion=-0.3),
    "roof": SceneCamera((-10, -25, 32), 35, 36, 40, *SIZE),
    "straight down": SceneCamera((15, 12, 45), 20, 90, 60, *SIZE),
}
KERB = SceneCamera((18, -13, 9), 0, 33, 90, *SIZE)

cameras = st.builds(
    GroundCamera,
    aspect=st.floats(0.4, 1.5),
    focal=st.floats(0.45, 3),
    tilt=st.tuples(st.floats(0, 1.3), st.floats(-0.2, 0.2)),
    height_m=st.floats(3, 60),
    distortion=st.floats(-0.35, 0),
)


def traced(camera, plan, slip_px=0.7):
    """The bays that the camera sees whole, and their outlines as a person would click them."""
    rng = np.random.default_rng(0)
    pixels = {bay: camera.project(bay.corners) for bay in plan.bays}
    seen = {
        bay: (corners + rng.normal(0, slip_px, (4, 2))) / SIZE
        for bay, (corners, depths) in pixels.items()
        if depths.min() > 1 and (np.abs(corners / SIZE - 0.5) < 0.49).all()
    }
    return list(seen), Outlines(list(seen.values()))


def plan_error(camera, bays, outlines):
    """The median share by which distances between bays' corners are wrong."""
    true = np.concatenate([bay.corners for bay in bays[::3]])
    found = camera.to_ground(np.concatenate(outlines.polygons[::3]))
    true, found = (lengths(points - points[:, None]) for points in (true, found))
    return np.median(np.abs(found[true > 2] / true[true > 2] - 1))


def parked_in(bays, camera):
    turn = np.radians(camera.yaw_deg)
    vehicles = [
        Vehicle(
            tuple(camera.in_lens_frame(np.array(bay.centre))),
            bay.heading + turn,
            (4.4, 1.8, 1.5),
            spread_m=(0.1, 0.1),
        )
        for bay in bays
    ]
    return Sightings.of(vehicles, camera.lens)


@given(cameras, st.floats(0.05, 0.95), st.floats(0.05, 0.95))
def test_a_pixel_is_above_the_horizon_or_comes_back_from_the_ground(camera, x, y):
    ground = camera.to_ground(np.array([x, y]))
    if np.isnan(ground).any():
        assert camera.rays(np.array([x, y]))[2] >= 0
    else:
        assert camera.to_image(ground) == pytest.approx([x, y], abs=1e-6)


@given(cameras, st.floats(-3.2, 3.2), st.floats(3.4, 5.6))
def test_a_box_seen_in_the_image_stands_where_it_was(camera, heading, length):
    centre = tuple(camera.to_ground(np.array([0.55, 0.6])))
    seen = Sightings.of([Vehicle(centre, heading, (length, 1.8, 1.5))], camera)
    (found,) = seen.on_ground(camera)
    assert found.centre == pytest.approx(centre, abs=1e-3)
    assert np.sin(found.heading - heading) == pytest.approx(0, abs=0.02)
    assert found.size == pytest.approx((length, 1.8, 1.5), rel=0.03)


def test_a_box_far_too_large_for_its_place_is_no_vehicle():
    lens = VIEWS["pole"].lens
    poster = Sightings.of([Vehicle((0, 20), 0, (13, 5.4, 4.5))], lens)
    poster.sizes[:] /= 3
    assert poster.on_ground(lens) == []


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("angle", [90, 60])
def test_outlines_alone_give_the_plan_in_metres(view, angle):
    bays, outlines = traced(VIEWS[view], lay_out(3, 12, angle_deg=angle, bay_width=2.5))
    calibration = calibrate(outlines, SIZE, Hints())
    assert calibration.doubt is None
    assert plan_error(calibration.camera, bays, outlines) < 0.03
    assert calibration.camera.distortion == pytest.approx(VIEWS[view].distortion, abs=0.06)


def test_one_row_is_in_doubt_until_height_or_vehicles_settle_it():
    bays, outlines = traced(KERB, lay_out(1, 6, angle_deg=0, bay_width=2.2, bay_length=6))
    assert "camera's height" in calibrate(outlines, SIZE, Hints(slot_width_m=2.2)).doubt
    for hints, sightings in (
        (Hints(slot_width_m=2.2, slot_length_m=6, camera_height_m=9), None),
        (Hints(slot_width_m=2.2), parked_in(bays, KERB)),
    ):
        calibration = calibrate(outlines, SIZE, hints, sightings)
        assert calibration.doubt is None
        assert calibration.camera.pitch_deg == pytest.approx(KERB.pitch_deg, abs=3)


def matched(camera, spots):
    pixels = camera.project(np.array(spots, float))[0] / SIZE
    return [(tuple(pixel), (x + 100, 50 - y)) for pixel, (x, y) in zip(pixels, spots, strict=True)]


def test_five_matched_points_need_no_outlines():
    points = matched(VIEWS["pole"], [(6, 1), (19, 0), (25, 14), (4, 18), (13, 7)])
    calibration = calibrate(Outlines([]), SIZE, Hints(points=points))
    assert calibration.doubt is None
    assert calibration.camera.height_m == pytest.approx(11, rel=0.03)
    lines, box = ground_grid(calibration.camera, Outlines([]))
    assert lines and np.isfinite(box).all()


def test_points_that_cannot_calibrate_say_why():
    good = matched(VIEWS["pole"], [(6, 1), (19, 0), (25, 14), (4, 18), (13, 7)])
    swapped = [(good[0][0], good[2][1]), good[1], (good[2][0], good[0][1]), *good[3:]]
    in_line = matched(VIEWS["pole"], [(x, 5) for x in range(6, 21, 3)])
    assert "do not agree" in calibrate(Outlines([]), SIZE, Hints(points=swapped)).doubt
    assert "one line" in calibrate(Outlines([]), SIZE, Hints(points=in_line)).doubt
    with pytest.raises(ValidationError, match="at least 5"):
        Hints(points=good[:4])


def test_squares_around_cars_are_not_taken_for_bays():
    squares = [box_outline(x, y, x + 0.05, y + 0.089) for x in (0.2, 0.3, 0.4) for y in (0.3, 0.6)]
    assert calibrate(Outlines(squares), SIZE, Hints()).doubt


@given(st.lists(st.lists(st.tuples(*[st.floats(0, 1)] * 2), min_size=3, max_size=5), max_size=3))
def test_any_outlines_give_a_calibration_that_can_be_stored(polygons):
    calibration = calibrate(Outlines(polygons), SIZE, Hints())
    assert calibration.model_validate_json(calibration.model_dump_json()) == calibration
