"""Accuracy on lots that the model has never seen, and on the demo's rendered one."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import UFPR05_DAYS, acpds_valid, options_parser, print_table, ufpr05
from occupancy.vision.frames import encode_jpeg
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader
from training.formats.dataset import LabelledFrame, SlotLabel
from training.formats.recognition import load_dataset
from training.learning.evaluation import VARIANTS, evaluate
from training.simulator.demo_lot import (
    CAMERAS,
    STRADDLED,
    demo_frame,
    demo_moment,
    demo_plan,
    demo_scene,
)


def demo_frames(count: int) -> Iterator[LabelledFrame]:
    def jpeg(camera: str, time_s: float) -> bytes:
        return encode_jpeg(demo_frame(camera, time_s))

    for time_s in range(0, 61 * count, 61):
        occupied = demo_moment(time_s).occupied
        for camera in CAMERAS:
            labels = [
                SlotLabel(occupied[b.name], demo_scene(camera).outline(b))
                for b in demo_plan().bays
                if b.name not in STRADDLED
            ]
            yield LabelledFrame(camera, partial(jpeg, camera, time_s), labels)


def cases(data: Path) -> Iterator[tuple[str, str, list[LabelledFrame]]]:
    for name, frames in (
        ("ACPDS valid", acpds_valid(data)),
        ("aerial", load_dataset(data / "aerial").frames),
    ):
        for variant, change in VARIANTS.items():
            yield name, variant, list(map(change, frames))
    yield "UFPR05, two days", "as published", ufpr05(data, *UFPR05_DAYS)
    yield "Demo lot", "rendered", list(demo_frames(60))


def scored(reader: SlotReader, frames: list[LabelledFrame]) -> tuple[str, ...]:
    score = evaluate(reader, frames).summary()
    errors = f"{score['errors']} of {score['total']:,}"
    return (
        errors,
        f"{score['accuracy']:.2%}",
        f"{score['f1']:.3f}",
        f"{score['false_free_rate']:.2%}",
    )


def main() -> None:
    options = options_parser(__doc__).parse_args()
    reader = SlotReader(ModelFile.load(options.model))
    rows = (
        (name, variant, *scored(reader, frames)) for name, variant, frames in cases(options.data)
    )
    print_table(("Lots", "Frames", "Errors", "Accuracy", "F1", "False free"), rows)


if __name__ == "__main__":
    main()
