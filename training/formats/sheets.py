"""A CSV or xlsx table of frame, slot and state, and optionally the slot's outline."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import orjson

from occupancy.spreadsheets import write_csv
from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import checked_outline
from training.formats import tables
from training.formats.dataset import Dataset, LabelledFrame, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame
from training.formats.words import STATE_FIELDS, conditions_in, parse_state

NAME = "CSV or xlsx"
FILE_NAME = "labels.csv"
_OPTIONAL = {
    "outline": ("outline", "polygon"),
    "camera": ("camera",),
    "conditions": ("conditions",),
}
_COLUMNS = {
    "frame": (
        *("frame", "framename", "image", "imagename", "file", "filename"),
        *("photo", "picture", "path"),
    ),
    "slot": (
        *("slot", "slotid", "slotname", "space", "spaceid", "spot", "spotid", "bay", "bayid"),
        *("parkingslot", "parkingspace", "parkingspot", "id"),
    ),
    "state": (*STATE_FIELDS, "status", "label", "class"),
    **_OPTIONAL,
}


def label_files(files: Files) -> list[str]:
    return files.ending(*tables.SUFFIXES)


def read(files: Files, name: str, dataset: Dataset) -> None:
    parsed_outline = lru_cache(maxsize=8192)(_outline)
    for where, cells in tables.read_table(files, name, _COLUMNS, _OPTIONAL):
        with dataset.row(where):
            drawn = cells.get("outline")
            if not cells["frame"] or not (cells["slot"] or drawn):
                raise BadInput(f"the {'slot' if cells['frame'] else 'frame'} is empty")
            outline = parsed_outline(drawn) if drawn else None
            label = SlotLabel(parse_state(cells["state"]), outline, cells["slot"], where)
            image = files.find_image(cells["frame"], name)
            camera, conditions = cells.get("camera"), conditions_in(cells.get("conditions", ""))
            frame = add_frame(dataset, files, image, camera=camera, conditions=conditions)
            frame.labels.append(label)


def _outline(cell: str) -> Outline:
    try:
        return checked_outline(orjson.loads(cell))
    except orjson.JSONDecodeError:
        raise BadInput("an outline is a list of [x, y] corners") from None


def write(frames: Sequence[LabelledFrame]) -> bytes:
    rows = [
        (
            frame.name,
            label.slot,
            "occupied" if label.occupied else "free",
            orjson.dumps(np.asarray(label.outline).tolist()).decode(),
            frame.camera,
            " ".join(frame.conditions),
        )
        for frame in frames
        for label in frame.labels
    ]
    return write_csv([tuple(_COLUMNS), *rows])
