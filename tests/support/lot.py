"""A small rendered lot whose frames can show any set of slots as occupied."""

import io
import zipfile
from functools import cache

import numpy as np

from occupancy.vision.frames import encode_jpeg
from occupancy.vision.outlines import Outlines
from training.simulator.camera import SceneCamera
from training.simulator.cars import random_car
from training.simulator.ground import Surface
from training.simulator.parking import park
from training.simulator.plan import lay_out
from training.simulator.render import Light, Scene

WIDTH, HEIGHT = 800, 600
PLAN = lay_out(rows=2, bays_per_row=6)
SCENE = Scene(PLAN, SceneCamera((7.8, -6, 24), 0, 62, 50, WIDTH, HEIGHT), Surface(), Light())
NAMES = [bay.name for bay in PLAN.bays]
OUTLINES = Outlines([SCENE.outline(bay).round(5) for bay in PLAN.bays])
SOME = ("A1", "A3", "A4", "B2", "B6")


def layout():
    return {
        "slots": [
            {"id": n, "polygon": p.tolist()} for n, p in zip(NAMES, OUTLINES.polygons, strict=True)
        ]
    }


def image(occupied=SOME, seed=0):
    cars = []
    for index, bay in enumerate(PLAN.bays):
        rng = np.random.default_rng([seed, index, 99])
        cars += [park(bay, random_car(rng), rng)] if bay.name in occupied else []
    return SCENE.render(cars, seed)


@cache
def frame(occupied=SOME, seed=0):
    return encode_jpeg(image(occupied, seed))


def states(occupied=SOME):
    return {name: "occupied" if name in occupied else "free" for name in NAMES}


def black_frame():
    return encode_jpeg(np.zeros((HEIGHT, WIDTH, 3), np.uint8))


def labelled_files(count, days=2):
    """Frames with different cars over some days, and a CSV of their true states."""
    files, rows = {}, ["frame,slot,state"]
    for number in range(count):
        rng = np.random.default_rng(number)
        occupied = tuple(name for name in NAMES if rng.random() < 0.5)
        name = f"2026-03-{1 + number * days // count:02}_10_{number:02}_00.jpg"
        files[name] = frame(occupied, seed=number + 1)
        rows += [f"{name},{slot},{state}" for slot, state in states(occupied).items()]
    return files | {"labels.csv": "\n".join(rows).encode()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
