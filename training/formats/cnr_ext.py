"""CNR-EXT: lists of labelled patch names, with whole frames and boxes or with the patches alone."""

import re
from datetime import datetime
from itertools import starmap
from pathlib import PurePosixPath

from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput, about
from occupancy.vision.outlines import WHOLE_FRAME
from training.formats import tables
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, outline_from_pixels, turned_box
from training.formats.words import parse_state

NAME = "CNR-EXT"
# The boxes are in the cameras' own pixels, whatever size the frames were published at.
_SENSOR_PX = (2592, 1944)
_PATCH = r"[A-Z]_(\d{4}-\d\d-\d\d)_(\d\d)\.(\d\d)_C(\d+)_(\d+)\.jpg"
_COLUMNS = {name: (name.lower(),) for name in ("SlotId", *"XYWH")}
_LINE = re.compile(rf"(\S*{_PATCH})\s+(\S+)")


def label_files(files: Files) -> list[str]:
    """The full download repeats its labels in several lists; `all.txt` has each once."""
    lists = files.containing(".txt", _PATCH.encode() + rb"[ \t]+[01]\b")
    for preferred in (r"all\.txt", r"camera\d+\.txt"):
        if chosen := [name for name in lists if re.fullmatch(preferred, PurePosixPath(name).name)]:
            return chosen
    return lists


def read(files: Files, name: str, dataset: Dataset) -> None:
    boxes = boxes_by_camera(files)
    for number, line in enumerate(files.text(name).splitlines(), 1):
        if not line.strip():
            continue
        with dataset.row(f"{name}, line {number}") as row:
            if not (match := _LINE.fullmatch(line.strip())):
                raise BadInput("expected a patch's name and its state")
            patch, day, hour, minute, camera_number, slot, state = match.groups()
            camera = f"camera{int(camera_number)}"
            is_crop = camera not in boxes
            if not is_crop and slot not in boxes[camera]:
                raise BadInput(f"{camera}.csv has no slot {slot}")
            label = SlotLabel(
                parse_state(state), WHOLE_FRAME if is_crop else boxes[camera][slot], slot, row
            )
            image = files.find_image(patch if is_crop else f"{camera}/{day}_{hour}{minute}.jpg")
            if f"/{camera}/" not in f"/{image}" and not is_crop:
                raise BadInput(f"{camera} has no frame {day}_{hour}{minute}.jpg")
            taken_at = datetime.fromisoformat(f"{day}T{hour}:{minute}")
            add_frame(dataset, files, image, camera=camera, taken_at=taken_at).labels.append(label)


def box_files(files: Files) -> list[str]:
    found = files.ending(".csv")
    return [name for name in found if re.fullmatch(r"camera\d+", PurePosixPath(name).stem)]


def boxes_by_camera(files: Files) -> dict[str, dict[str, Outline]]:
    return {
        PurePosixPath(name).stem: dict(starmap(_box, tables.read_table(files, name, _COLUMNS)))
        for name in box_files(files)
    }


def _box(where: str, row: dict[str, str]) -> tuple[str, Outline]:
    with about(where):
        if not (slot := re.fullmatch(r"(\d+)(\.0+)?", row["SlotId"])):
            raise BadInput(f"{row['SlotId'][:40]!r} is not a slot's number")
        if doubtful := [row[key] for key in "XYWH" if re.fullmatch(r"[12]\.\d{3}", row[key])]:
            raise BadInput(f"write {doubtful[0]} without a separator of thousands")
        try:
            box = turned_box(*(float(row[key]) for key in "XYWH"))
        except ValueError:
            raise BadInput("X, Y, W and H must be numbers") from None
        return slot[1], outline_from_pixels(box, _SENSOR_PX)
