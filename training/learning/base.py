"""Trains the base model: `python -m training.learning.base --help`."""

import argparse
import hashlib
import sys
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import Manifest, ModelFile, NetworkSpec
from training.formats.dataset import LabelledFrame
from training.formats.recognition import load_dataset
from training.learning.export import export_model
from training.learning.fitting import Schedule, Step, fit, steps_done
from training.learning.networks import SlotNetwork
from training.learning.samples import Sample, samples_of
from training.learning.teaching import calibrated_temperature, roaming_samples, taught_samples
from training.simulator.scenes import random_frame

QUICK, CAREFUL = "six-convolutions", "mobilenetv3-5-stages"
_RENDERED_SHARE, _TAUGHT_SHARE, _ROAMING_SHARE = 0.22, 0.3, 0.25
_ROAMING_PER_FRAME = 80
# Tight crops lack the surroundings that a patch has, so they count for less.
_CROP_DISCOUNT = 0.35
_CAREFUL_WEIGHT = 2.0


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m training.learning.base",
        description="Trains the base model. Run it again with the same arguments to resume.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--train", type=Path, nargs="+", required=True, help="data sets, as folders or zips")
    add("--calibrate", type=Path, nargs="*", default=[], help="data sets that only set confidence")
    add("--leave-out", nargs="*", default=[], metavar="GLOB", help="frames not to use, by path")
    add("--out", type=Path, required=True, help="the model file to write")
    add("--work-dir", type=Path, default=Path("data/base-training"), help="for checkpoints")
    add("--seed", type=int, default=0, help="fixes every random choice")
    add("--scenes", type=int, default=700, help="rendered scenes to mix in")
    add("--careful-steps", type=int, default=12_000, help="of 64 samples")
    add("--quick-steps", type=int, default=18_000, help="of 128 samples")
    add("--finishing-steps", type=int, default=6_000, help="more for the quick network, gentler")
    add(
        "--taught",
        type=int,
        default=80_000,
        help="displaced outlines for the careful network to label",
    )
    add("--from-scratch", action="store_true", help="download no ImageNet backbone")
    return parser.parse_args(argv)


def usable_frames(path: Path, leave_out: Sequence[str]) -> list[LabelledFrame]:
    """A data set's frames, less those that it or the caller sets aside for testing."""
    dataset = load_dataset(path)
    for problem in dataset.problems:
        print(f"{path}: skipped {problem}", file=sys.stderr)
    return [
        frame
        for frame in dataset.frames
        if frame.split in ("", "train") and not any(fnmatch(frame.name, glob) for glob in leave_out)
    ]


def mixed(weights: Array, added: int, share: float) -> Array:
    """`weights` followed by those of `added` samples that together take `share` of the draws."""
    return np.concatenate(
        [(1 - share) * weights / weights.sum(), np.full(added, share / max(added, 1))]
    )


def train_network(
    network: SlotNetwork,
    samples: list[Sample],
    weights: Array,
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    with tqdm(total=schedule.steps, desc=checkpoint.stem, mininterval=10) as bar:

        def show(step: Step) -> None:
            bar.set_postfix(loss=step.loss, accuracy=step.accuracy, refresh=False)
            bar.update(step.done - bar.n)

        fit(network, samples, weights, schedule, show, checkpoint)


class Corpus(NamedTuple):
    samples: list[Sample]
    weights: Array
    in_context: list[Sample]
    """Those of the samples that were cut from `frames`, the real whole frames."""
    frames: list[LabelledFrame]


def teach_quick(
    quick: SlotNetwork,
    careful: SlotNetwork,
    corpus: Corpus,
    options: argparse.Namespace,
    folder: Path,
) -> None:
    """First on displaced outlines under full augmentation, then more gently on roaming ones."""

    def train(taught: list[Sample], share: float, schedule: Schedule, checkpoint: Path) -> None:
        weights = mixed(corpus.weights, len(taught), share)
        train_network(quick, corpus.samples + taught, weights, schedule, checkpoint)

    seed, name = options.seed, f"quick-{options.quick_steps}-{options.taught}"
    checkpoint = folder / f"{name}.safetensors"
    count = options.taught if steps_done(checkpoint) < options.quick_steps else 0
    schedule = Schedule(options.quick_steps, batch=128, learning_rate=5e-3, seed=seed + 1)
    train(
        taught_samples(careful, corpus.in_context, count, seed), _TAUGHT_SHARE, schedule, checkpoint
    )

    roaming = roaming_samples(careful, corpus.frames, _ROAMING_PER_FRAME, seed)
    schedule = Schedule(
        options.finishing_steps, 128, learning_rate=2e-3, seed=seed + 2, augmentation=0.65
    )
    train(
        roaming, _ROAMING_SHARE, schedule, folder / f"{name}-{options.finishing_steps}.safetensors"
    )


def train_base(options: argparse.Namespace) -> ModelFile:
    seed, held_out = options.seed, []
    for path in options.calibrate:
        held_out += samples_of(usable_frames(path, options.leave_out))
    frames = [frame for path in options.train for frame in usable_frames(path, options.leave_out)]
    whole = [frame for frame in frames if not frame.is_crop]
    in_context = samples_of(tqdm(whole, "frames", mininterval=10))
    crops = samples_of(frame for frame in frames if frame.is_crop)
    if not in_context:
        raise BadInput("the data sets hold no labelled slots in whole frames")
    scenes = tqdm(range(options.scenes), "rendering", mininterval=10)
    rendered = samples_of(random_frame(seed * 1_000_000 + number) for number in scenes)
    samples = in_context + crops + rendered
    real_weights = np.repeat([1, _CROP_DISCOUNT], [len(in_context), len(crops)])
    weights = mixed(real_weights, len(rendered), _RENDERED_SHARE)

    # Checkpoints of a run with other data or settings must not be resumed.
    fingerprint = repr(
        [seed, options.careful_steps, options.from_scratch, [s.target for s in samples]]
    )
    folder = options.work_dir / hashlib.sha256(fingerprint.encode()).hexdigest()[:12]
    torch.manual_seed(seed)
    careful = SlotNetwork(CAREFUL, pretrained=not options.from_scratch)
    quick = SlotNetwork(QUICK)
    schedule = Schedule(options.careful_steps, batch=64, learning_rate=1.5e-3, seed=seed)
    train_network(careful, samples, weights, schedule, folder / "careful.safetensors")
    teach_quick(quick, careful, Corpus(samples, weights, in_context, whole), options, folder)

    def spec(name: str, architecture: str, network: SlotNetwork, weight: float) -> NetworkSpec:
        return NetworkSpec(
            name=name,
            architecture=architecture,
            patch_px=network.architecture.patch_px,
            temperature=calibrated_temperature(network, held_out, seed) if held_out else 1.0,
            weight=weight,
        )

    metadata = {
        "trained_on": [path.name for path in options.train],
        "calibrated_on": [path.name for path in options.calibrate],
        "samples": {"frames": len(in_context), "crops": len(crops), "rendered": len(rendered)},
    } | {
        key: getattr(options, key)
        for key in ("leave_out", "seed", "careful_steps", "quick_steps", "finishing_steps")
    }
    specs = [spec("quick", QUICK, quick, 1.0), spec("careful", CAREFUL, careful, _CAREFUL_WEIGHT)]
    return export_model(
        Manifest(networks=specs, metadata=metadata), {"quick": quick, "careful": careful}
    )


def main(argv: Sequence[str] | None = None) -> None:
    options = parse_arguments(argv)
    try:
        train_base(options).save(options.out)
    except (BadInput, OSError) as error:
        sys.exit(f"error: {error}")
    print(options.out)


if __name__ == "__main__":
    main()
