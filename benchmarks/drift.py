"""Shifted cameras and changing light, through the whole pipeline on one core."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import numpy as np

from benchmarks.common import (
    UFPR05_DAYS,
    Stopwatch,
    options_parser,
    print_table,
    ufpr05,
    use_one_core,
)
from occupancy.vision.drift import Reference, glance_at
from occupancy.vision.frames import decode_frame, encode_jpeg, inspect_frame
from occupancy.vision.model_file import ModelFile
from occupancy.vision.motion import STILL
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import SlotReader, state_of
from parkweb.commands.serving import migrated
from training.formats.dataset import LabelledFrame
from training.formats.recognition import load_dataset

Series = list[LabelledFrame]
_lots = count()


class Movement(NamedTuple):
    right: float = 0
    down: float = 0
    """In frame widths, as `right` is."""
    degrees: float = 0

    def of(self, frame: LabelledFrame) -> bytes:
        """What comes into view is black."""
        pixels = decode_frame(frame.read())
        height, width = pixels.shape[:2]
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), self.degrees, 1)
        matrix[:, 2] += (round(self.right * width), round(self.down * width))
        return encode_jpeg(cv2.warpAffine(pixels, matrix, (width, height)), 92)


SMALL = {
    "none": Movement(),
    "2% right": Movement(right=0.02),
    "2% left": Movement(right=-0.02),
    "2% down": Movement(down=0.02),
    "2% up": Movement(down=-0.02),
    "1° left": Movement(degrees=1),
    "1° right": Movement(degrees=-1),
}
LARGE = [Movement(0.15), Movement(-0.15), Movement(down=0.15), Movement(down=-0.15)]


class Replay:
    """A new lot whose camera has sent the series' first frame, unmoved."""

    def __init__(self, series: Series) -> None:
        from tests.support.platform import Installed  # Needs Django to be set up.

        self._first, self._installed = series[0], Installed(f"lot-{next(_lots)}")
        self.polygons = outlines_by_name(series)
        layout = {"slots": [{"id": n, "polygon": p} for n, p in self.polygons.items()]}
        self.camera = self._installed.add_camera("Replayed", layout, interval_s=300)
        self._names = dict(self._installed.lot.slots.values_list("pk", "name"))
        self._installed.show(self._first.read(), -300, self.camera)

    def show(self, frame: LabelledFrame, data: bytes, later_s: float = 0) -> dict[str, float]:
        """The readings by slot name, before debouncing."""
        assert frame.taken_at and self._first.taken_at
        seconds = (frame.taken_at - self._first.taken_at).total_seconds() + later_s
        self._installed.show(data, seconds, self.camera)
        readings = self.camera.viewpoints.get().readings
        return {self._names[int(key)]: p for key, (p, _) in readings.items()}


def outlines_by_name(series: Series) -> dict[str, Any]:
    return {label.slot: label.outline for frame in series for label in frame.labels}


def mistakes(frame: LabelledFrame, readings: dict[str, Any]) -> Iterator[bool]:
    """Unknown counts as one."""
    for label in frame.labels:
        if label.occupied is not None:
            yield state_of(readings.get(label.slot)) != state_of(float(label.occupied))


def accuracy_rows(name: str, cameras: list[Series], reader: SlotReader) -> Iterator[list[object]]:
    unmoved = None
    for title, movement in SMALL.items():
        compensated, plain = list[bool](), list[bool]()
        for series in cameras:
            replay, memory = Replay(series), None
            outlines = Outlines(list(replay.polygons.values()))
            for frame in series:
                compensated += mistakes(frame, replay.show(frame, data := movement.of(frame)))
                reading = reader.read(inspect_frame(data), outlines, memory)
                plain += mistakes(frame, dict(zip(replay.polygons, reading.known(), strict=True)))
                memory = reading.memory
        accuracy = 100 * (1 - float(np.mean(compensated)))
        unmoved = unmoved or accuracy
        errors = f"{sum(compensated)} of {len(compensated):,}"
        without = f"{1 - np.mean(plain):.2%}"
        yield [name, title, errors, f"{accuracy:.2f}%", f"{accuracy - unmoved:+.2f}", without]


def alert_row(name: str, cameras: list[Series]) -> list[object]:
    """Each trial shifts one frame thrice, in a camera that has seen only its series' first."""
    unread = alerts = at_once = by_third = trials = 0
    for series in cameras:
        replay = Replay(series)
        unread += sum(not replay.show(frame, frame.read()) for frame in series)
        alerts += replay.camera.alerts.count()
        for number, frame in enumerate(series[::3]):
            replay, data = Replay(series), LARGE[number % len(LARGE)].of(frame)
            reported = []
            for later_s in (0, 300, 600):
                replay.show(frame, data, later_s)
                reported.append(replay.camera.alerts.filter(kind="camera_moved").exists())
            at_once, by_third, trials = at_once + reported[0], by_third + reported[2], trials + 1
    frames = sum(map(len, cameras))
    return [name, frames, unread, alerts, f"{at_once} of {trials}", f"{by_third} of {trials}"]


def cost_rows(series: Series, reader: SlotReader) -> Iterator[tuple[str, float]]:
    reference = Reference(glance_at(inspect_frame(series[0].read())))
    outlines, memory, motion = Outlines(list(outlines_by_name(series).values())), None, STILL
    checking, glancing, locating, searching, reading = (Stopwatch() for _ in range(5))
    for frame in series:
        encoded, far = inspect_frame(frame.read()), glance_at(inspect_frame(LARGE[0].of(frame)))
        with checking:
            encoded.decode(max_shrink=8)
        with glancing:
            grey = glance_at(encoded)
        with locating:
            motion = match.motion if (match := reference.locate(grey, motion)) else motion
        with searching:
            reference.locate(far)
        with reading:
            memory = reader.read(encoded, outlines, memory).memory
    yield "Baseline: the smallest decoding that finds damage", checking.median_ms
    yield "Decoding for the drift check, which finds it too", glancing.median_ms
    yield "The drift check", locating.median_ms
    yield "The drift check, on the frame when a camera moves", searching.median_ms
    yield "Reading, with gating", reading.median_ms


def cnr_ext(data: Path) -> list[Series]:
    frames = sorted(load_dataset(data / "cnr-ext").frames, key=lambda frame: str(frame.taken_at))
    cameras = (
        [f for f in frames if f.camera == name] for name in sorted({f.camera for f in frames})
    )
    return [series for series in cameras if len(series) > 1]


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--days", nargs="+", default=UFPR05_DAYS)
    options = parser.parse_args()
    use_one_core()
    os.environ["DJANGO_SETTINGS_MODULE"] = "parkweb.settings"
    sets = {"CNR-EXT": cnr_ext(options.data)}
    sets |= {f"UFPR05 {day}": [ufpr05(options.data, day)] for day in options.days}
    reader, together = SlotReader(ModelFile.load()), ufpr05(options.data, *options.days)
    with TemporaryDirectory() as folder, migrated(Path(folder)):
        from django.conf import settings

        import parkweb.celery  # noqa: F401  The pipeline queues tasks, which nothing takes here.

        settings.FRAME_OBSERVERS = []
        head = ["Frames", "Movement", "Errors", "Accuracy", "Points", "Gated alone"]
        print_table(head, (row for item in sets.items() for row in accuracy_rows(*item, reader)))
        sets["UFPR05, in one run"] = [together]
        head = ["Frames", "Count", "Unread", "Alerts", "15%: moved at once", "By the third frame"]
        print_table(head, (alert_row(*item) for item in sets.items()))
    print_table(("Step", "Median ms"), cost_rows(together, reader))


if __name__ == "__main__":
    main()
