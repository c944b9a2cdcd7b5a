"""Slots proposed from single aerial photos and from a day of UFPR05, against the published ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.common import (
    UFPR05_DAYS,
    Stopwatch,
    acpds_valid,
    options_parser,
    outlines_of,
    print_table,
    ufpr05,
)
from occupancy.vision.arrays import Outline
from occupancy.vision.frames import decode_frame
from occupancy.vision.outlines import overlap
from occupancy.vision.slot_finding.proposals import SlotFinder, spread_evenly
from training.formats.dataset import LabelledFrame
from training.formats.recognition import load_dataset

UNTUNED_PHOTOS = ("6", "8", "11", "29")
_MIN_OVERLAP = 0.5


def matches(found: Sequence[Outline], published: Sequence[Outline]) -> int:
    close = np.array([[overlap(f, p) >= _MIN_OVERLAP for p in published] for f in found], int)
    return int(close[linear_sum_assignment(close, maximize=True)].sum()) if len(found) else 0


def scores(views: Sequence[Sequence[LabelledFrame]], finder: SlotFinder) -> list[object]:
    counts, stopwatch = np.zeros(3, int), Stopwatch()
    for frames in views:
        with stopwatch:
            found = finder.find([decode_frame(frame.read()) for frame in spread_evenly(frames)])
        published = outlines_of(frames[0]).polygons
        counts += (matches(found, published), len(found), len(published))
    right, proposed, slots = counts.tolist()
    shares = right / max(proposed, 1), right / slots, 2 * right / (proposed + slots)
    return [slots, *(f"{share:.3f}" for share in shares), max(stopwatch.ms) / 1000]


def main() -> None:
    data, finder = options_parser(__doc__).parse_args().data, SlotFinder()
    photos = load_dataset(data / "aerial").frames
    groups = {
        "aerial, tuned on": [[f] for f in photos if Path(f.name).stem not in UNTUNED_PHOTOS],
        "aerial, kept out of tuning": [[f] for f in photos if Path(f.name).stem in UNTUNED_PHOTOS],
        "ACPDS valid": [[frame] for frame in acpds_valid(data)],
    } | {f"UFPR05, {day}": [ufpr05(data, day)] for day in UFPR05_DAYS}
    print_table(
        ("Frames", "Slots", "Precision", "Recall", "F1", "Slowest s"),
        ([name, *scores(views, finder)] for name, views in groups.items()),
    )


if __name__ == "__main__":
    main()
