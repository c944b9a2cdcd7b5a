import json
import math
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
import torch

from occupancy.vision.box_detector import doubled, sightings_of
from occupancy.vision.boxes import Sightings, Vehicle
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.vehicles import VehicleReader
from tests.support import lot
from tests.support.needs import real_data
from training.formats.kitti import read_boxes
from training.learning.vehicles import corpus, train
from training.learning.vehicles.crops import CROP_PX, CropSource
from training.learning.vehicles.loss import assign, box_loss
from training.learning.vehicles.network import Cells
from training.learning.vehicles.precision import average_precisions, box_overlap
from training.learning.vehicles.silhouettes import Silhouette
from training.learning.vehicles.teacher import View, label_view
from training.simulator.cars import random_car
from training.simulator.fleet import Fleet, load_bodies
from training.simulator.parking import park, park_badly
from training.simulator.scenes import random_lot
from training.simulator.truth import box_frame, vehicle_of

KITTI_CAR = "Car 0.00 0 0 300 150 500 300 1.50 1.80 4.40 2.00 1.65 12.00 -1.5708"
KITTI_CALIBRATION = "P2: 700 0 400 0 0 700 300 0 0 0 1 0\n"


@pytest.fixture(scope="module")
def rendered():
    return box_frame(random_lot(0, corpus.SCENE_SIZE, Fleet(), 0.2))


def kitti_folder(folder, label=KITTI_CAR):
    files = {"image_2/0.jpg": lot.frame(), "label_2/0.txt": label, "calib/0.txt": KITTI_CALIBRATION}
    return lot.write_files(folder, files)


def test_the_teacher_recovers_boxes_from_silhouettes():
    rng, camera = np.random.default_rng(1), lot.SCENE.camera
    cars = [park(bay, random_car(rng), rng) for bay in lot.PLAN.bays[:10:2]]
    cars.append(park_badly(lot.PLAN.bays[10], random_car(rng), rng, "two_slots"))
    hulls = [camera.project(car.quads.reshape(-1, 3))[0].astype(np.float32) for car in cars]
    found = [Silhouette(cv2.convexHull(hull)[:, 0] / (800.0, 600), 0.99) for hull in hulls]
    (taught,) = label_view(View(lot.OUTLINES.polygons, (800, 600), {"a": found}))
    bases = np.array([taught.camera.to_image(np.array(v.centre)) for v in taught.vehicles])
    for car in cars:
        off_m = np.hypot(*(camera.lens.to_ground(bases) - vehicle_of(car, camera).centre).T)
        assert off_m.min() < 0.3


def test_exact_answers_cost_least_and_merge_into_their_boxes(rendered):
    torch.manual_seed(0)
    crops = CropSource([corpus.vehicle_picture(rendered)], turned_share=0.5).draw(1)
    target, owner, _ = assign(crops)
    bases, axes, sizes = (column[:, owner[0]] for column in crops[2:5])
    axes = torch.tensor(doubled(axes.numpy())).flatten(2).float()
    spreads, anchors = torch.full_like(bases, 0.1), torch.tensor([[4.4, 1.8, 1.5]])
    exact = Cells(target.logit(1e-4), bases, axes, spreads, sizes[:, :, None], target[..., None])
    for wrong in ({"bases": bases + 3}, {"axes": -axes}, {"logits": exact.logits.roll(1)}):
        assert (
            box_loss(exact._replace(**wrong), crops, anchors)
            > box_loss(exact, crops, anchors) + 0.2
        )
    cells = torch.cat([target[..., None], bases, axes, spreads, sizes], dim=-1)[0].numpy()
    seen, answered = sightings_of(cells, (CROP_PX,) * 2, 0.9), owner[target > 0.99].unique()
    assert len(answered) > 2
    assert np.sort(seen.bases * CROP_PX, axis=0) == pytest.approx(
        np.sort(crops.bases[0, answered].numpy(), axis=0), abs=0.01
    )


def test_crops_keep_boxes_on_their_cars():
    image = np.zeros((500, 700, 3), np.uint8)
    cv2.circle(image, (420, 200), 25, (255,) * 3, -1)
    box = Sightings(*map(np.array, ([[0.6, 0.4]], [np.eye(3, 2) / 30], [[4, 2, 1]], [1], [[0, 0]])))
    picture = corpus.Picture(cv2.imencode(".png", image)[1].tobytes(), box, [], 1)
    torch.manual_seed(0)
    crops = CropSource([picture], turned_share=0.5).draw(12)
    spots = [(p, *b[0].long()) for p, b in zip(crops.pixels, crops.bases, strict=True)]
    lit = [
        p[y, x].mean() > p.median() + 10
        for p, x, y in spots
        if 0 < min(x, y) <= max(x, y) < CROP_PX
    ]
    assert len(lit) > 5 and np.mean(lit) > 0.8


def test_the_command_trains_on_kitti_labels_and_its_graph_takes_any_frame(tmp_path):
    sizes = "--scenes 2 --batch 2 --vehicle-steps 2 --bay-steps 0"
    labels = kitti_folder(tmp_path / "kitti")
    train.main(f"--kitti {labels} --out {tmp_path} --work-dir {tmp_path} {sizes}".split())
    record = json.loads(onnx.load(tmp_path / "vehicles.onnx").doc_string)
    assert (len(record["anchors"]), record["frames"]["real"]) == (5, 1)
    assert len(VehicleReader(tmp_path / "vehicles.onnx").sight(lot.image()[:333, :501], 0.9)) == 0


def test_a_kitti_label_becomes_a_box_on_the_ground(tmp_path):
    (frame,) = read_boxes(kitti_folder(tmp_path))
    (car,) = frame.vehicles
    assert (car.centre, car.size) == ((2, 12), (4.4, 1.8, 1.5))
    assert car.heading == pytest.approx(math.pi / 2, abs=1e-3)
    base = frame.camera.to_image(np.array(car.centre)) * (800, 600)
    assert base == pytest.approx([400 + 700 * 2 / 12, 300 + 700 * 1.65 / 12])


def test_a_bad_kitti_label_names_its_frame(tmp_path):
    with pytest.raises(BadInput, match="frame 0: its labels"):
        read_boxes(kitti_folder(tmp_path, "Car 0 0"))


@pytest.mark.parametrize("name", ["kitti", "dair-v2x"])
def test_published_boxes_score_full_marks_against_themselves(name):
    frames = [(frame, inspect_frame(frame.jpeg).height) for frame in read_boxes(real_data(name))]
    exact = [frame.vehicles for frame, _ in frames]
    taller = [[replace(v, size=(*v.size[:2], 2 * v.size[2])) for v in each] for each in exact]
    assert average_precisions(frames, exact, 0.7)[1:] == (1, 1)
    assert average_precisions(frames, taller, 0.7)[1:] == (0, 1)


def test_overlap_by_footprint_and_by_volume():
    car, moved = Vehicle((0, 0), 0, (4, 2, 2)), Vehicle((2, 0), math.pi, (4, 2, 1))
    assert box_overlap(car, moved, by_volume=False) == pytest.approx(1 / 3)
    assert box_overlap(car, moved, by_volume=True) == pytest.approx(1 / 5)


def test_mesh_cars_are_car_sized_and_some_are_kept_from_training():
    bodies = load_bodies(real_data("car-meshes") / "scene.gltf")
    sizes = np.array([car.size for car, _ in bodies.values()])
    assert ((sizes > (3.2, 1.3, 1)) & (sizes < (5.3, 1.9, 1.8))).all()
    assert set(corpus.UNTRAINED_BODIES) < set(bodies)
