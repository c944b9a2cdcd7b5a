"""A CSV or xlsx table of frame, slot and state, and optionally the slot's outline."""

from collections.abc import Sequence

import numpy as np
import orjson

from occupancy.spreadsheets import write_csv
from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import checked_outline
from training.formats import tables
from training.formats.dataset import Dataset, LabelledFrame, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame
from training.formats.words import parse_state

NAME = "CSV or xlsx"
FILE_NAME = "labels.csv"
_COLUMNS = {
    "frame": (
        "frame",
        "framename",
        "image",
        "imagename",
        "file",
        "filename",
        "photo",
        "picture",
        "path",
    ),
    "slot": (
        *("slot", "slotid", "slotname", "space", "spaceid", "spot", "spotid", "bay", "bayid"),
        *("parkingslot", "parkingspace", "parkingspot", "id"),
    ),
    "state": ("state", "status", "label", "occupied", "isoccupied", "occupancy", "class"),
    "outline": ("outline", "polygon"),
}


def label_files(files: Files) -> list[str]:
    return files.ending(*tables.SUFFIXES)


def read(files: Files, name: str, dataset: Dataset) -> None:
    frames = {frame.name: frame for frame in dataset.frames}
    for where, cells in tables.read_table(files, name, _COLUMNS, optional="outline"):
        with dataset.row(where):
            drawn = cells.get("outline")
            if not cells["frame"] or not (cells["slot"] or drawn):
                raise BadInput(f"the {'slot' if cells['frame'] else 'frame'} is empty")
            outline = checked_outline(orjson.loads(drawn)) if drawn else None
            label = SlotLabel(parse_state(cells["state"]), outline, cells["slot"], where)
            if (image := files.find_image(cells["frame"], name)) not in frames:
                frames[image] = add_frame(dataset, files, image)
            frames[image].labels.append(label)


def write(frames: Sequence[LabelledFrame]) -> bytes:
    rows = [
        (
            frame.name,
            label.slot,
            "occupied" if label.occupied else "free",
            orjson.dumps(np.asarray(label.outline).tolist()).decode(),
        )
        for frame in frames
        for label in frame.labels
    ]
    return write_csv([tuple(_COLUMNS), *rows])
