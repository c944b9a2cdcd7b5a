"""`adapt`: fine-tunes a model to some frames, with no database."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from occupancy.extras import require_extra
from occupancy.vision.errors import BadInput
from occupancy.vision.layout import Layout, load_layout
from occupancy.vision.model_file import SHIPPED_MODEL, ModelFile
from training.formats import sheets
from training.formats.dataset import LabelledFrame, SlotLabel
from training.formats.files import Files
from training.formats.matching import SlotMatcher, match_frame
from training.formats.recognition import read_as
from training.formats.words import time_in_name
from training.learning.methods.registry import DEFAULT, METHODS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--layout", type=Path, required=True, help="the slots, as a layout file")
    parser.add_argument("--out", type=Path, required=True, help="the model file to write")
    parser.add_argument("--labels", type=Path, help="CSV or xlsx with frame, slot and state")
    parser.add_argument(
        "--model", type=Path, default=SHIPPED_MODEL, help="default: the shipped one"
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=DEFAULT,
        metavar="NAME",
        help=f"train a new model by a paper's method instead: {', '.join(METHODS)}",
    )
    parser.add_argument(
        "--full-schedule", action="store_true", help="the method's whole schedule, meant for a GPU"
    )
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help="default: 0")
    parser.add_argument(
        "frames", type=Path, nargs="+", metavar="FRAME", help="one camera's, in time order"
    )


def _seed(text: str) -> int:
    if not text.isdecimal() or len(text) > 6:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to 999999")
    return int(text)


def run(options: Namespace) -> int:
    require_extra("train", needed_by="adapt")
    if options.out.is_dir():
        raise BadInput(f"{options.out} is a folder; --out names the model file")
    model, method = ModelFile.load(options.model), METHODS[options.method]
    if options.method != DEFAULT and options.model != SHIPPED_MODEL:
        raise BadInput("--method trains a new model, so leave out --model")
    if not model.manifest.is_cascade:
        raise BadInput(f"{options.model} cannot be fine-tuned; train a new one with --method")
    frames = labelled_frames(load_layout(options.layout), options.frames, options.labels)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(options.out.parent, os.W_OK):  # Found now, rather than after the training.
        raise BadInput(f"cannot write in {options.out.parent}")

    from tqdm import tqdm

    from training.learning.adaptation import Progress
    from training.learning.methods.trainer import train_model

    with tqdm(disable=None, leave=False) as bar:

        def show(progress: Progress) -> None:
            if progress.done == 1:
                bar.set_description(progress.stage)
                bar.reset(progress.total)
            bar.update()

        trained = train_model(method, frames, show, options.seed, options.full_schedule, model)
    trained.save(options.out)
    if trained.manifest.metadata["adapted"].get("backbone") == "unavailable":
        print(
            "warning: its pretrained weights could not be downloaded, so it trained from scratch",
            file=sys.stderr,
        )
    print(options.out)
    return 0


def labelled_frames(layout: Layout, paths: list[Path], table: Path | None) -> list[LabelledFrame]:
    """Every slot in every frame, with a state where the table gives one."""
    outlines = dict(zip((slot.id for slot in layout.slots), layout.outlines.polygons, strict=True))
    files = Files.listed(paths)
    given: dict[str, list[SlotLabel]] = {}
    if table:
        sheet = Files.listed([table])
        dataset, matcher = read_as(sheets, files | sheet, sheet.names), SlotMatcher(outlines)
        given = {frame.name: match_frame(dataset, frame, matcher) for frame in dataset.frames}
        if problems := dataset.problems:
            more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
            raise BadInput(f"{problems[0]}{more}")
        if not any(given.values()):
            raise BadInput(f"{table} holds no labels")
    frames = []
    for name in dict.fromkeys(map(Files.name_of, paths)):
        labels = given.get(name, [])
        told = {label.slot for label in labels}
        untold = [
            SlotLabel(None, outline, slot) for slot, outline in outlines.items() if slot not in told
        ]
        frames.append(
            LabelledFrame(name, files.reader(name), labels + untold, taken_at=time_in_name(name))
        )
    # Times order the frames only when every one has a time.
    return (
        frames if all(f.taken_at for f in frames) else [replace(f, taken_at=None) for f in frames]
    )
