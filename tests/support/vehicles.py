"""Cars parked well or badly in the test scene, and a reader that knows their exact boxes."""

import numpy as np

from occupancy.vehicles.surveying import survey_viewpoint
from occupancy.vision.boxes import Sightings, Vehicle
from occupancy.vision.frames import encode_jpeg
from occupancy.vision.ground import Projection
from tests.support import lot
from training.simulator.camera import SceneCamera
from training.simulator.cars import PlacedCar, random_car
from training.simulator.ground import Surface
from training.simulator.render import Light, Scene

BAYS = {bay.name: bay for bay in lot.PLAN.bays}
# From the other side of the lot, and lower, so that it sees the cars larger.
OPPOSITE = Scene(
    lot.PLAN,
    SceneCamera((7.8, lot.PLAN.depth + 5, 19), 180, 56, 58, lot.WIDTH, lot.HEIGHT),
    Surface(),
    Light(),
)


def layout_of(scene, names=lot.NAMES):
    return {"slots": [{"id": n, "polygon": scene.outline(BAYS[n]).tolist()} for n in names]}


def car(bay, east=0.0, north=0.0, seed=3):
    """A car this many metres from the middle of a bay."""
    x, y = np.add(BAYS[bay].centre, (east, north))
    return PlacedCar(random_car(np.random.default_rng(seed)), (x, y), BAYS[bay].heading)


class _TrueView(Projection, frozen=True):
    camera: SceneCamera

    def to_image(self, points):
        return self.camera.project(points)[0] / (self.camera.width, self.camera.height)

    def to_ground(self, image_points, min_dip=0.0):
        raise NotImplementedError


def sightings_of(cars, camera):
    vehicles = [Vehicle(each.centre, each.heading, each.car.size) for each in cars]
    return Sightings.of(vehicles, _TrueView(aspect=camera.height / camera.width, camera=camera))


class ExactReader:
    """In place of the network: sees whatever `show` last said."""

    sightings = None
    calls = 0

    def sight(self, pixels):
        ExactReader.calls += 1
        return self.sightings


_frames = {}


def frame_of(cars, scene=lot.SCENE, noise=0):
    key = scene.camera, noise, tuple((each.centre, each.car.size) for each in cars)
    if key not in _frames:
        _frames[key] = encode_jpeg(scene.render(cars, noise))
    return _frames[key]


def show(installed, cars, *seconds, seen=None, camera=None, scene=lot.SCENE):
    """Sends a frame of `cars` at each time. `seen` is what the reader reports, if not those."""
    camera = camera or installed.camera
    ExactReader.sightings = sightings_of(cars if seen is None else seen, scene.camera)
    for second in seconds:
        installed.show(frame_of(cars, scene, second), second, camera)
        survey_viewpoint(camera.viewpoints.get().pk)
