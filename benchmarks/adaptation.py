"""Runs `adapt` on one of UFPR05's days and scores each result on the other."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import (
    UFPR05_DAYS,
    cost_of_command,
    options_parser,
    outlines_of,
    print_table,
    ufpr05,
    write_layout,
)
from occupancy.spreadsheets import write_csv
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader
from training.formats.dataset import LabelledFrame
from training.learning.evaluation import evaluate

Row = tuple[str, str, bool]


def label_sets(frames: list[LabelledFrame], seed: int) -> Iterator[tuple[str, list[Row]]]:
    """Drawn at random from the day's published labels."""
    every = [
        (f.name, x.slot, x.occupied) for f in frames for x in f.labels if x.occupied is not None
    ]
    rows = [every[index] for index in np.random.default_rng(seed).permutation(len(every))]
    yield "none", []
    yield "300", rows[:300]
    yield "1,000", rows[:1000]
    yield (
        "300, of which 15 wrong",
        [(f, slot, state != (i < 15)) for i, (f, slot, state) in enumerate(rows[:300])],
    )
    yield "300, all free", [row for row in rows if not row[2]][:300]


def runs(
    data: Path, days: list[str], model: Path, seed: int, folder: Path
) -> Iterator[tuple[object, ...]]:
    train, test = (ufpr05(data, day) for day in days)

    def scored(path: Path) -> tuple[str, str]:
        score = evaluate(SlotReader(ModelFile.load(path)), test)
        return f"{score.errors} of {score.total:,}", f"{1 - score.errors / score.total:.2%}"

    yield "not adapted", *scored(model), "", ""
    layout = write_layout(
        folder / "layout.json", outlines_of(train[0]), (x.slot for x in train[0].labels)
    )
    frames = [data / "pklot" / "UFPR05" / frame.name for frame in train]
    out, table = folder / "adapted.pwm", folder / "labels.csv"
    for name, rows in label_sets(train, seed):
        table.write_bytes(write_csv([("frame", "slot", "state"), *(map(str, row) for row in rows)]))
        labels = ("--labels", table) if rows else ()
        cost = cost_of_command(
            "adapt",
            "--model",
            model,
            "--seed",
            seed,
            "--layout",
            layout,
            "--out",
            out,
            *labels,
            *frames,
        )
        yield name, *scored(out), round(cost.seconds), round(cost.peak_mb)


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--days", nargs=2, default=UFPR05_DAYS, metavar=("ADAPT", "SCORE"))
    parser.add_argument("--runs", type=int, default=5, help="stop after this many sets of labels")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows = islice(
            runs(options.data, options.days, options.model, options.seed, Path(folder)),
            options.runs + 1,
        )
        print_table(("Labels", "Errors, other day", "Accuracy", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    main()
