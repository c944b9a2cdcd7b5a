"""Trains the box networks: `python -m training.learning.vehicles.train --help`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from tqdm import tqdm

from occupancy.vision.model_file import write_atomically
from training.formats.box_frames import BoxFrame
from training.learning.commands import (
    add_run_arguments,
    checkpoint_folder,
    exiting_on_bad_input,
    parser_of,
)
from training.learning.descent import Descent, Schedule, half_precision
from training.learning.export import box_graph
from training.learning.vehicles.corpus import gather, pictures
from training.learning.vehicles.crops import CropSource, Picture
from training.learning.vehicles.loss import box_loss
from training.learning.vehicles.network import BoxNetwork, resnet18, slim_resnet

_ANCHORS = 5


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = parser_of(
        "vehicles.train", "Trains the vehicle and bay networks. Run it again to resume."
    )
    add = parser.add_argument
    add("--vehicle-steps", type=int, default=10_000, help="0 leaves that network out")
    add("--bay-steps", type=int, default=3_500, help="0 leaves that network out")
    add("--train", type=Path, nargs="*", default=[], help="data sets that the teacher labelled")
    add("--taught", type=Path, help="the teacher's file; other frames are not used")
    add("--kitti", type=Path, nargs="*", default=[], help="folders with KITTI-format labels")
    add("--out", type=Path, required=True, help="the folder for vehicles.onnx and bays.onnx")
    add("--batch", type=int, default=128, help="crops of 320 pixels")
    add_run_arguments(parser, "data/box-training", scenes=1_500)
    return parser.parse_args(argv)


def clustered_anchors(corpus: Sequence[Picture], count: int, seed: int) -> torch.Tensor:
    """Length, width and height in metres, by k-means on the training boxes' log sizes."""
    sizes = np.log(np.concatenate([picture.boxes.sizes for picture in corpus]))
    middles, _ = kmeans2(sizes, count, iter=30, minit="++", rng=seed)
    return torch.tensor(np.exp(middles[np.argsort(middles.sum(axis=1))]), dtype=torch.float32)


def fit_boxes(
    network: BoxNetwork, source: CropSource, schedule: Schedule, checkpoint: Path
) -> None:
    descent = Descent(network, schedule, checkpoint)
    with tqdm(descent.remaining, checkpoint.stem, mininterval=10) as bar:
        for step in bar:
            torch.manual_seed(schedule.seed * 2**20 + step)
            crops = source.draw(schedule.batch)
            with half_precision():
                cells = network.cells(crops.pixels)
            descent.step(loss := box_loss(cells, crops, network.anchors))
            if step % 50 == 0:
                bar.set_postfix(loss=loss.item(), refresh=False)
    descent.finish()


def train(
    what: str, steps: int, groups: dict[str, list[BoxFrame]], options: argparse.Namespace
) -> bytes:
    of_bays = what == "bays"
    corpus = pictures(groups, of_bays)
    anchors = clustered_anchors(corpus, 1 if of_bays else _ANCHORS, options.seed)
    torch.manual_seed(options.seed)
    torch.backends.cudnn.benchmark = True
    backbone, learning_rate = (resnet18, 1.5e-3) if of_bays else (slim_resnet, 4e-3)
    network = BoxNetwork(backbone, anchors, not options.from_scratch)
    record = {
        "finds": what,
        "seed": options.seed,
        "steps": steps,
        "batch": options.batch,
        "frames": {name: len(frames) for name, frames in groups.items()},
        "boxes": sum(len(picture.boxes) for picture in corpus),
        "anchors": anchors.numpy().astype(float).round(2).tolist(),
    }
    folder = checkpoint_folder(options.work_dir, json.dumps(record))
    schedule = Schedule(steps, options.batch, learning_rate, options.seed)
    source = CropSource(corpus, turned_share=0.4 if of_bays else 0.1)
    fit_boxes(network, source, schedule, folder / f"{what}.safetensors")
    return box_graph(network, json.dumps(record))


def main(argv: Sequence[str] | None = None) -> None:
    options = parse_arguments(argv)
    with exiting_on_bad_input():
        groups = gather(options)
        for what, steps in (("vehicles", options.vehicle_steps), ("bays", options.bay_steps)):
            if steps:
                write_atomically(
                    path := options.out / f"{what}.onnx", train(what, steps, groups, options)
                )
                print(path, flush=True)


if __name__ == "__main__":
    main()
