"""Options, inputs and tables that the benchmarks share."""

import json
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from occupancy.vision.model_file import SHIPPED_MODEL
from occupancy.vision.outlines import Outlines
from training.formats.dataset import LabelledFrame
from training.formats.recognition import load_dataset

UFPR05_DAYS = ("2013-04-14", "2013-04-15")
_MANAGE = Path(__file__).parents[1] / "manage.py"
# Linux carries the parent's peak memory over into a child's, so a small process goes between.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(time.perf_counter() - start, usage.ru_maxrss / 1024, sum(usage[:2]))"
)


def options_parser(description: str | None, needs_data: bool = True) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, required=needs_data, help="holds acpds/, pklot/ and aerial/"
    )
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    return parser


def use_one_core() -> None:
    cv2.setNumThreads(1)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def acpds_valid(data: Path) -> list[LabelledFrame]:
    return [frame for frame in load_dataset(data / "acpds").frames if frame.split == "valid"]


def ufpr05(data: Path, *days: str) -> list[LabelledFrame]:
    frames = load_dataset(data / "pklot" / "UFPR05").frames
    return sorted(
        (f for f in frames if str(f.taken_at)[:10] in days), key=lambda f: str(f.taken_at)
    )


def outlines_of(frame: LabelledFrame) -> Outlines:
    return Outlines([np.asarray(label.outline) for label in frame.labels])


def write_layout(path: Path, outlines: Outlines, names: Iterable[object]) -> Path:
    slots = [
        {"id": str(n), "polygon": p.tolist()} for n, p in zip(names, outlines.polygons, strict=True)
    ]
    path.write_text(json.dumps({"slots": slots}))
    return path


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    cpu_s: float


def cost_of_command(*arguments: object, **environment: str) -> Cost:
    command = [sys.executable, "-c", _MEASURE, sys.executable, str(_MANAGE), *map(str, arguments)]
    return Cost(*map(float, subprocess.check_output(command, env=os.environ | environment).split()))


class Stopwatch:
    """Collects the durations of its `with` blocks."""

    def __init__(self) -> None:
        self.ms: list[float] = []

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        self.ms.append(1000 * (time.perf_counter() - self._started))

    @property
    def mean_ms(self) -> float:
        return float(np.mean(self.ms))

    @property
    def median_ms(self) -> float:
        return float(np.median(self.ms))


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row as soon as it is measured."""
    print(f"\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
