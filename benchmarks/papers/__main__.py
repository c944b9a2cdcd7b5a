"""Runs papers' studies and writes their tables. Run it again to go on where it stopped."""

from argparse import ArgumentParser
from pathlib import Path

import cv2
import torch

from benchmarks.papers import boxes, feature_maps, sift, survey, vib
from benchmarks.papers.ledger import RESULTS, Ledger
from benchmarks.papers.study import Study
from training.learning.methods.registry import METHODS

STUDIES = {
    "parkweb": Study.compare_shipped,
    "vib": vib.run,
    "survey": survey.run,
    "feature-maps": feature_maps.run,
    "sift": sift.run,
    "boxes": boxes.run,
}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--data", type=Path, required=True, help="the public data sets' folder")
    parser.add_argument("--full", action="store_true", help="the full schedules, meant for a GPU")
    parser.add_argument("--out", type=Path, help=f"default: {RESULTS}, or full/ in it")
    parser.add_argument(
        "--methods", nargs="+", choices=METHODS, default=[], metavar="NAME", help="try only these"
    )
    options = parser.parse_args()
    folder = options.out or (RESULTS / "full" if options.full else RESULTS)
    cv2.setNumThreads(1)
    torch.set_flush_denormal(True)
    studies = [
        Study(name, options.data, options.full, Ledger(folder / f"{name}.jsonl"))
        for name in options.studies
    ]
    # Every method gets its row before any ablation does.
    for study in studies:
        study.compare_methods([METHODS[name] for name in options.methods])
    for study in studies:
        if not options.methods:
            STUDIES[study.paper](study)
        print(study.ledger.write_tables())


if __name__ == "__main__":
    main()
