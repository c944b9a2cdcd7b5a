"""SPKL: a JSON file for each frame, with outlines in pixels."""

import re

from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_pixel_labels, corner_pairs
from training.formats.words import parse_state

NAME = "SPKL"


def label_files(files: Files) -> list[str]:
    """A set has each slot twice: its outline in `int_markup`, and its box in `patch_markup`."""
    names = files.containing(".json", rb'"lots"\s*:')
    return [name for name in names if _as_outlined(name) == name or _as_outlined(name) not in files]


def _as_outlined(name: str) -> str:
    return re.sub(r"\bpatch_markup/(classes/\w+/)?", "int_markup/", name)


def read(files: Files, name: str, dataset: Dataset) -> None:
    slots, labels = list(files.json(name)["lots"]), []
    # A set also has copies of its pictures, sorted by split and by weather.
    original = re.sub(r"\bint_markup/", "images/", _as_outlined(name))
    image = files.find_image(original[: -len(".json")], name)
    for number, slot in enumerate(slots, 1):
        with dataset.row(f"{name}, slot {number}") as row:
            corners = corner_pairs(slot["coordinates"])
            labels.append(SlotLabel(parse_state(slot.get("label")), corners, where=row))
    add_pixel_labels(dataset, files, image, labels)
