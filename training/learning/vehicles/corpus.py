"""Gathers the frames that box networks train on: real, rendered, and both at once."""

import argparse
from functools import partial

import numpy as np

from occupancy.vision.boxes import Sightings
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import decode_frame
from occupancy.vision.ground import lengths, mid_lines
from occupancy.vision.outlines import Outlines, are_boxes, overlap
from training.formats.box_frames import BoxFrame
from training.formats.kitti import read_boxes
from training.formats.recognition import training_frames
from training.formats.taught_boxes import read_taught
from training.learning.vehicles.crops import Picture
from training.parallel import in_parallel
from training.simulator.fleet import Fleet
from training.simulator.scenes import random_lot
from training.simulator.truth import box_frame, with_added_cars

SCENE_SIZE = 896, 576
UNTRAINED_BODIES = ("hatchback", "minivan", "coupe")
"""Kept for scoring."""
_BAY_SIZE = 5.0, 2.5, 1.0
_SHARES = {"real": 0.34, "far": 0.12, "mixed": 0.12, "rendered": 0.42}
_FAR_SHRINK = 0.6


def real_frames(options: argparse.Namespace) -> list[BoxFrame]:
    taught = read_taught(options.taught) if options.taught else {}
    frames = [frame for path in options.kitti for frame in read_boxes(path)]
    for frame in (frame for path in options.train for frame in training_frames(path, ())):
        if labels := taught.get(frame.name):
            outlines = Outlines([outline for outline, _ in frame.known])
            bays = np.empty((0, 4, 2)) if are_boxes(outlines) else outlines.quads
            ignored = [np.array(outline) for outline in labels.ignored]
            # The teacher's detector misses a few cars, and those must not be taught as ground.
            seen = [labels.camera.to_image(vehicle.footprint) for vehicle in labels.vehicles]
            ignored += [
                outline
                for outline, occupied in frame.known
                if occupied and not any(overlap(outline, each) > 0.15 for each in seen)
            ]
            frames.append(
                BoxFrame(frame.name, frame.read(), labels.camera, labels.vehicles, ignored, bays)
            )
    if options.train and not frames:
        raise BadInput("none of the frames is in the teacher's file; give it with --taught")
    return frames


def _rendered(fleet: Fleet, seed: int) -> BoxFrame:
    return box_frame(random_lot(seed, SCENE_SIZE, fleet, bad_share=0.2))


def _mixed(fleet: Fleet, job: tuple[int, BoxFrame]) -> BoxFrame:
    seed, frame = job
    return with_added_cars(frame, decode_frame(frame.jpeg), fleet, seed)


def gather(options: argparse.Namespace) -> dict[str, list[BoxFrame]]:
    fleet, first = Fleet(options.meshes, without=UNTRAINED_BODIES), options.seed * 10**6
    real = real_frames(options)
    grounds = list(enumerate([frame for frame in real if len(frame.bays)] * 2, first))
    seeds = range(first, first + options.scenes)
    return {
        "real": real,
        "far": real,
        "mixed": in_parallel(partial(_mixed, fleet), grounds, "adding cars"),
        "rendered": in_parallel(partial(_rendered, fleet), seeds, "rendering"),
    }


def vehicle_picture(frame: BoxFrame) -> Picture:
    boxes = Sightings.of(frame.vehicles, frame.camera)
    return Picture(frame.jpeg, boxes, frame.ignored, weight=(3 + len(boxes)) ** 0.5)


def bay_picture(frame: BoxFrame) -> Picture:
    """Bays as flat boxes. Real frames leave some out, so cars outside every bay are ignored."""
    quads, count = np.asarray(frame.bays, np.float64), len(frame.bays)
    sides = mid_lines(quads) / 2
    on_ground = lengths(mid_lines(frame.camera.to_ground(quads, 0.02)))
    sides = np.where((on_ground[:, 0] < on_ground[:, 1])[:, None, None], sides[:, ::-1], sides)
    axes = np.concatenate([sides, np.zeros((count, 1, 2))], axis=1)
    sizes, trust = np.tile(_BAY_SIZE, (count, 1)), np.ones(count)
    boxes = Sightings(quads.mean(axis=1), axes, sizes, trust, np.zeros((count, 2)))
    ignored = list(frame.ignored)
    if not frame.name.startswith("rendered/"):
        footprints = (frame.camera.to_image(vehicle.footprint) for vehicle in frame.vehicles)
        ignored += [f for f in footprints if not any(overlap(f, quad) > 0.1 for quad in quads)]
    return Picture(frame.jpeg, boxes, ignored, weight=count**0.5)


def pictures(groups: dict[str, list[BoxFrame]], of_bays: bool) -> list[Picture]:
    """Weighted so that each group gets its share of the crops."""
    weighted = []
    for name, frames in groups.items():
        group = [
            bay_picture(f) if of_bays else vehicle_picture(f)
            for f in frames
            if len(f.bays) or not of_bays
        ]
        total, shrink = sum(p.weight for p in group), _FAR_SHRINK if name == "far" else 1
        weighted += [
            p._replace(weight=_SHARES[name] * p.weight / total, shrink=shrink) for p in group
        ]
    return weighted
