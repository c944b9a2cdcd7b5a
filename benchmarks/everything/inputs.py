"""Seeded inputs of one size. Each is ten times as large at size 10."""

import json
import math
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import UFPR05_DAYS, ufpr05
from occupancy.vision.frames import encode_jpeg
from training.formats.dataset import LabelledFrame, SlotLabel
from training.simulator.camera import SceneCamera
from training.simulator.cars import random_car
from training.simulator.ground import Surface
from training.simulator.parking import park
from training.simulator.plan import lay_out
from training.simulator.render import Light, Scene

SLOTS_A_CAMERA = 25


def layout_of(labels: list[SlotLabel], prefix: str = "") -> dict[str, Any]:
    slots = [
        {"id": prefix + a.slot, "polygon": np.array(a.outline).round(5).tolist()} for a in labels
    ]
    return {"slots": slots}


class Inputs:
    def __init__(self, data: Path, size: int, seed: int) -> None:
        self.size, self.seed, self.rng = size, seed, np.random.default_rng(seed)
        self.cameras, self.lots, self.days = 4 * size, 10 * size, 30 * size
        self.slots, self.alerts, self.labels = 100 * size, 200 * size, 1000 * size
        self.audits = 10 * size
        day = ufpr05(data, UFPR05_DAYS[1])
        self._day = [frame for frame in day if len(frame.known) == len(frame.labels)]
        self._serials = count()
        self._first_slot = self.rng.integers(len(self._day[0].labels) - SLOTS_A_CAMERA)

    def frames(self, number: int) -> list[LabelledFrame]:
        """A real camera's day, from a random time and round again, as files never seen before."""
        start, made = int(self.rng.integers(len(self._day) // 2)), []
        for frame in islice(cycle(self._day), start, start + number):
            serial, jpeg = next(self._serials), frame.read()
            data = jpeg[:2] + b"\xff\xfe\x00\x0a%08d" % serial + jpeg[2:]  # A comment.
            labels = frame.labels[self._first_slot :][:SLOTS_A_CAMERA]
            hours, minutes = divmod(serial, 60)
            name = f"2026-03-{1 + hours // 24:02}_{hours % 24:02}_{minutes:02}_00.jpg"
            made.append(LabelledFrame(name, data.__bytes__, labels))
        return made

    @cached_property
    def layout(self) -> dict[str, Any]:
        return layout_of(self._day[0].labels[self._first_slot :][:SLOTS_A_CAMERA])

    @cached_property
    def overview(self) -> LabelledFrame:
        """One rendered camera that sees all of a lot's slots, with more pixels for more slots."""
        zoom = math.sqrt(self.size)
        rows = 2 * round(2 * zoom)
        plan = lay_out(rows, math.ceil(self.slots / rows))
        pixels = round(100 * zoom) * 16, round(100 * zoom) * 9
        place = plan.width / 2, -0.1 * plan.width, 0.85 * plan.width
        scene = Scene(
            plan, SceneCamera(place, 0, 70, 66, *pixels), Surface(), Light(), (), self.seed
        )
        bays = plan.bays[: self.slots]
        taken = self.rng.random(len(bays)) < 0.6
        cars = [park(b, random_car(self.rng), self.rng) for b in np.array(bays)[taken]]
        labels = [
            SlotLabel(bool(is_taken), scene.outline(bay), bay.name)
            for bay, is_taken in zip(bays, taken, strict=True)
        ]
        return LabelledFrame("overview.jpg", encode_jpeg(scene.render(cars)).__bytes__, labels)

    def write(self, folder: Path, frames: list[LabelledFrame]) -> list[Path]:
        """Gives the frames' paths. Their layout.json lies beside them."""
        folder.mkdir(exist_ok=True)
        (folder / "layout.json").write_text(json.dumps(self.layout))
        for frame in frames:
            (folder / frame.name).write_bytes(frame.read())
        return [folder / frame.name for frame in frames]
