import numpy as np

from benchmarks.accuracy import demo_frames
from benchmarks.common import acpds_valid
from occupancy.pipeline.fusion import fuse, view_weights
from occupancy.vision.frames import encode_jpeg, inspect_frame
from occupancy.vision.model_file import SHIPPED_MODEL
from occupancy.vision.outlines import Outlines
from tests.support import lot
from tests.support.needs import real_data
from training.learning.evaluation import evaluate
from training.simulator.camera import SceneCamera
from training.simulator.cars import random_car
from training.simulator.ground import Surface
from training.simulator.parking import park
from training.simulator.render import Light, Scene


def test_it_is_small():
    assert SHIPPED_MODEL.stat().st_size < 10_000_000


def test_it_reads_real_lots_that_it_never_saw(reader):
    score = evaluate(reader, acpds_valid(real_data("acpds").parent))
    assert score.total == 1904
    assert score.summary()["accuracy"] >= 0.965


def test_it_reads_the_demo(reader):
    assert evaluate(reader, demo_frames(12)).summary()["accuracy"] >= 0.99


def test_two_views_do_no_worse_than_the_better_one(reader):
    """The second camera looks along the rows from low down, so cars hide each other."""
    poor = Scene(lot.PLAN, SceneCamera((-22, 8, 3.5), 90, 7, 60, 480, 270), Surface(), Light())
    errors = np.zeros(3, int)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth = rng.random(len(lot.NAMES)) < 0.5
        cars = [
            park(bay, random_car(rng), rng)
            for bay, taken in zip(lot.PLAN.bays, truth, strict=True)
            if taken
        ]
        views = []
        for scene in (lot.SCENE, poor):
            frame = inspect_frame(encode_jpeg(scene.render(cars)))
            outlines = Outlines([scene.outline(bay) for bay in lot.PLAN.bays])
            weights = view_weights(outlines, frame.width, frame.height)
            views.append(np.column_stack([reader.read(frame, outlines).probabilities, weights]))
        fused = [fuse(pair) for pair in zip(*views, strict=True)]
        errors += ((np.array([views[0][:, 0], views[1][:, 0], fused]) >= 0.5) != truth).sum(axis=1)
    good_alone, poor_alone, together = errors
    assert poor_alone > good_alone + 5
    assert together <= good_alone
