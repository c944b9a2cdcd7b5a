"""`classify`: reads frames from files, with no database and no torch."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from occupancy.vision.drawing import draw_slots
from occupancy.vision.errors import BadInput, about, describe_os_error
from occupancy.vision.frames import encode_jpeg, open_frame
from occupancy.vision.layout import Layout, load_layout
from occupancy.vision.model_file import SHIPPED_MODEL, ModelFile
from occupancy.vision.reading import FrameReading, SlotReader, state_of

if TYPE_CHECKING:
    from occupancy.vehicle_report import VehicleReport


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--layout", type=Path, required=True, help="the slots, as a layout file")
    parser.add_argument(
        "--model", type=Path, default=SHIPPED_MODEL, help="default: the shipped one"
    )
    parser.add_argument(
        "--draw", type=Path, metavar="DIR", help="also write each frame there with its slots drawn"
    )
    parser.add_argument(
        "--vehicles", action="store_true", help="also find vehicles and judge their parking"
    )
    parser.add_argument("frames", nargs="+", metavar="FRAME", help="JPEG, PNG or WebP files")


def run(options: Namespace) -> int:
    """A frame that cannot be read is reported and fails the run, but stops no other frame."""
    layout = load_layout(options.layout)
    names, outlines = [slot.id for slot in layout.slots], layout.outlines
    reader = SlotReader(ModelFile.load(options.model))
    vehicles = _vehicle_report(layout) if options.vehicles else None
    drawn: set[Path] = set()
    failed = False
    for name in options.frames:
        try:
            with about(name):
                frame = open_frame(Path(name))
                reading = reader.read(frame, outlines)
                pixels = frame.decode() if vehicles or options.draw else np.empty(0)
        except (BadInput, OSError) as error:
            message = describe_os_error(error) if isinstance(error, OSError) else error
            print(f"error: {message}", file=sys.stderr)
            failed = True
            continue
        result = _result(name, names, reading)
        if vehicles:
            vehicles.add_to(result, None if reading.fault else pixels)
        print(json.dumps(result), flush=True)
        if options.draw:
            states = (slot["state"] for slot in result["slots"])
            picture = draw_slots(pixels, list(zip(names, outlines.polygons, states, strict=True)))
            if vehicles:
                vehicles.draw_on(picture)
            _picture_path(options.draw, Path(name), drawn).write_bytes(encode_jpeg(picture))
    return int(failed)


def _vehicle_report(layout: Layout) -> VehicleReport:
    from occupancy.vehicle_report import VehicleReport  # SciPy would double the time to start.

    return VehicleReport(layout)


def _result(frame: str, names: list[str], reading: FrameReading) -> dict[str, Any]:
    slots = [
        {"id": name, "state": state_of(p), "p_occupied": p}
        for name, p in zip(names, reading.known(), strict=True)
    ]
    return {"frame": frame, "slots": slots} | ({"fault": reading.fault} if reading.fault else {})


def _picture_path(folder: Path, frame: Path, taken: set[Path]) -> Path:
    """Frames of the same name from different folders must not overwrite each other."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{frame.stem}.slots.jpg"
    if path in taken:
        path = folder / f"{frame.stem}.{len(taken) + 1}.slots.jpg"
    taken.add(path)
    return path
