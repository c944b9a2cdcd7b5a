"""Trains the base model: `python -m training.learning.base --help`."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import Manifest, ModelFile, NetworkSpec
from training.formats.recognition import load_dataset, training_frames
from training.learning.commands import (
    add_run_arguments,
    checkpoint_folder,
    exiting_on_bad_input,
    parser_of,
)
from training.learning.descent import Schedule
from training.learning.export import export_model
from training.learning.fitting import Step, fit
from training.learning.networks import SlotNetwork
from training.learning.samples import Sample, samples_of
from training.learning.teaching import (
    Lessons,
    calibrated_temperature,
    displaced_samples,
    distil,
    drill,
    roaming_samples,
)
from training.parallel import in_parallel
from training.simulator.fleet import Fleet
from training.simulator.truth import random_frame

QUICK, CAREFUL, TEACHER = "six-convolutions", "mobilenetv3-5-stages", "efficientnet-b0-6-stages"
_RENDERED_SHARE, _DISPLACED_SHARE, _ROAMING_SHARE = 0.25, 0.22, 0.06
_DISPLACED_PER_SLOT, _ROAMING_PER_FRAME = 10, 40
# Tight crops lack the surroundings that a patch has, so they count for less.
_CROP_DISCOUNT = 0.35
_CAREFUL_WEIGHT, _UNSURE_BELOW = 2.0, 0.97


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = parser_of(
        "base", "Trains the base model. Run it again with the same arguments to resume."
    )
    add = parser.add_argument
    add("--train", type=Path, nargs="+", required=True, help="data sets, as folders or zips")
    add("--leave-out", nargs="*", default=[], metavar="GLOB", help="frames not to train on")
    add("--calibrate", type=Path, nargs="*", default=[], help="data sets that only set confidence")
    add("--out", type=Path, required=True, help="the model file to write")
    add("--batch", type=int, default=256, help="the teacher's; the others' are 2 and 8 times it")
    add("--teacher-steps", type=int, default=2_000, help="on labels")
    add("--careful-steps", type=int, default=2_000, help="on the teacher's readings")
    add("--quick-steps", type=int, default=10_000, help="on the teacher's readings")
    add("--views", type=int, default=1_200_000, help="kept for the quick network, at 9 kB each")
    add_run_arguments(parser, "data/base-training", scenes=900)
    return parser.parse_args(argv)


def mixed(weights: Array, added: int, share: float) -> Array:
    """`weights` followed by those of `added` samples that together take `share` of the draws."""
    return np.concatenate(
        [(1 - share) * weights / weights.sum(), np.full(added, share / max(added, 1))]
    )


def rendered_samples(fleet: Fleet, seed: int) -> list[Sample]:
    return samples_of([random_frame(seed, fleet)])


def train_teacher(
    teacher: SlotNetwork,
    samples: list[Sample],
    weights: Array,
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    with tqdm(total=schedule.steps, desc=checkpoint.stem, mininterval=10) as bar:

        def show(step: Step) -> None:
            bar.set_postfix(loss=step.loss, accuracy=step.accuracy, refresh=False)
            bar.update(step.done - bar.n)

        fit(teacher, samples, weights, schedule, show, checkpoint)


def train_base(options: argparse.Namespace) -> ModelFile:
    seed, batch = options.seed, options.batch
    sets = [training_frames(path, options.leave_out) for path in options.train]
    whole = [frame for frames in sets for frame in frames if not frame.is_crop]
    in_context = [samples_of(frame for frame in frames if not frame.is_crop) for frames in sets]
    crops = [samples_of(frame for frame in frames if frame.is_crop) for frames in sets]
    if not any(in_context):
        raise BadInput("the data sets hold no labelled slots in whole frames")
    slots = [sample for group in in_context for sample in group]
    real = slots + [sample for group in crops for sample in group]
    # A data set's pull grows with the root of its size, so that a small site is heard too.
    real_weights = np.concatenate(
        [np.full(len(group), max(len(group), 1) ** -0.5) for group in in_context]
        + [np.full(len(group), _CROP_DISCOUNT * max(len(group), 1) ** -0.5) for group in crops]
    )
    seeds = range(seed * 10**6, seed * 10**6 + options.scenes)
    scenes = in_parallel(partial(rendered_samples, Fleet(options.meshes)), seeds, "rendering")
    samples = real + [sample for scene in scenes for sample in scene]
    weights = mixed(real_weights, len(samples) - len(real), _RENDERED_SHARE)

    settings = [seed, batch, options.teacher_steps, options.from_scratch]
    fingerprint = repr([settings, [sample.target for sample in samples]])
    folder = checkpoint_folder(options.work_dir, fingerprint)
    torch.manual_seed(seed)
    teacher, careful, quick = (
        SlotNetwork(name, pretrained=not options.from_scratch) for name in (TEACHER, CAREFUL, QUICK)
    )
    schedule = Schedule(options.teacher_steps, batch, learning_rate=1.5e-3, seed=seed)
    train_teacher(teacher, samples, weights, schedule, folder / "teacher.safetensors")

    moved = displaced_samples(slots, _DISPLACED_PER_SLOT * len(slots), seed)
    roaming = roaming_samples(whole, _ROAMING_PER_FRAME, seed)
    weights = mixed(mixed(weights, len(moved), _DISPLACED_SHARE), len(roaming), _ROAMING_SHARE)
    lessons = Lessons(teacher, samples + moved + roaming, weights)
    schedule = Schedule(options.careful_steps, 2 * batch, learning_rate=2.5e-3, seed=seed + 1)
    distil(careful, lessons, schedule, folder / f"careful-{schedule.steps}.safetensors")
    schedule = Schedule(options.quick_steps, 8 * batch, 8e-3, seed + 2, augmentation=0.85)
    checkpoint = folder / f"quick-{schedule.steps}-{options.views}.safetensors"
    drill(quick, lessons, options.views, schedule, checkpoint)

    counts = {
        "frames": len(slots),
        "crops": len(real) - len(slots),
        "rendered": len(samples) - len(real),
    }
    return _exported(quick, careful, options, counts)


def _exported(
    quick: SlotNetwork, careful: SlotNetwork, options: argparse.Namespace, counts: dict[str, int]
) -> ModelFile:
    held_out = samples_of(f for path in options.calibrate for f in load_dataset(path).frames)

    def spec(name: str, architecture: str, network: SlotNetwork, weight: float) -> NetworkSpec:
        return NetworkSpec(
            name=name,
            architecture=architecture,
            patch_px=network.architecture.patch_px,
            temperature=calibrated_temperature(network, held_out, options.seed) if held_out else 1,
            weight=weight,
        )

    settings = (
        "leave_out",
        "seed",
        "batch",
        "teacher_steps",
        "careful_steps",
        "quick_steps",
        "views",
    )
    metadata = {
        "trained_on": [path.name for path in options.train],
        "calibrated_on": [path.name for path in options.calibrate],
        "samples": counts,
    } | {key: getattr(options, key) for key in settings}
    specs = [spec("quick", QUICK, quick, 1.0), spec("careful", CAREFUL, careful, _CAREFUL_WEIGHT)]
    return export_model(
        Manifest(networks=specs, unsure_below=_UNSURE_BELOW, metadata=metadata),
        {"quick": quick, "careful": careful},
    )


def main(argv: Sequence[str] | None = None) -> None:
    options = parse_arguments(argv)
    with exiting_on_bad_input():
        train_base(options).save(options.out)
    print(options.out)


if __name__ == "__main__":
    main()
