"""YOLO: class names, and for each frame a text file of boxes or polygons in 0-1 coordinates."""

from pathlib import PurePosixPath
from typing import NamedTuple

import yaml

from occupancy.vision.errors import BadInput
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, centred_box, outline_from_pixels
from training.formats.words import parse_state

NAME = "YOLO"
_NAME_LISTS = ("classes.txt", ".names", "_darknet.labels")
_MAX_YAML_CHARACTERS = 100_000


class _Classes(NamedTuple):
    file: str
    names: dict[str, str]
    has_keypoints: bool = False


def label_files(files: Files) -> list[str]:
    """One name stands for all the files, since they share the lists of classes."""
    return ["YOLO labels"] if frame_files(files) else []


def read(files: Files, name: str, dataset: Dataset) -> None:
    lists, nearest = _class_lists(files), dict[PurePosixPath, _Classes]()
    for file in frame_files(files):
        with dataset.row(file):
            if (folder := PurePosixPath(file).parent) not in nearest:
                nearest[folder] = _nearest(lists, folder)
            lines = files.text(file).splitlines()
            frame = add_frame(dataset, files, files.find_image(file[: -len(".txt")], file))
            for number, line in enumerate(lines, 1):
                if fields := line.split():
                    with dataset.row(f"{file}, line {number}") as row:
                        frame.labels.append(_label(fields, nearest[folder], row))


def frame_files(files: Files) -> list[str]:
    return files.containing(".txt", rb"(?m)^\W{0,8}\d+(\.0*)?([ \t]+-?[\d.][\d.eE+-]{0,30}){4}")


def _label(fields: list[str], classes: _Classes, row: str) -> SlotLabel:
    number, *values = fields
    if (kind := classes.names.get(number.rstrip("0")[:-1] if "." in number else number)) is None:
        raise BadInput(f"there is no class {number[:20]}")
    corners: object = values
    if len(values) in (4, 5) or classes.has_keypoints:
        x, y, width, height, *rest = map(float, values)
        corners = centred_box(x, y, width, height, 0)
        # A confidence or a track's number is harmless, but an angle has no agreed unit.
        if len(rest) == 1 and not (0 <= rest[0] <= 1 or values[4].isdecimal()):
            raise BadInput("its sixth number seems an angle; export turned boxes as four corners")
    return SlotLabel(parse_state(kind), outline_from_pixels(corners, (1, 1)), where=row)


def _class_lists(files: Files) -> list[_Classes]:
    lists = []
    for name in files.containing((".yaml", ".yml"), rb"\bnames\W{0,9}:"):
        if len(text := files.text(name)) > _MAX_YAML_CHARACTERS:
            raise BadInput(f"{name} is too long for a list of classes")
        try:
            # Plain strings only: YAML's merge keys can expand without bound.
            document = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            raise BadInput(f"{name} is not valid YAML") from None
        names = document["names"]
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        words = {str(number): word for number, word in numbered if isinstance(word, str)}
        lists.append(_Classes(name, words, "kpt_shape" in document))
    for name in files.ending(*_NAME_LISTS):
        lines = files.text(name).rstrip().splitlines()
        lists.append(_Classes(name, {str(n): word.strip() for n, word in enumerate(lines)}))
    if not lists:
        raise BadInput("nothing says which class is free; add data.yaml or classes.txt")
    return lists


def _nearest(lists: list[_Classes], folder: PurePosixPath) -> _Classes:
    """Sets that are uploaded together may number their classes in different orders."""
    for above in (folder, *folder.parents):
        below = [each for each in lists if PurePosixPath(each.file).is_relative_to(above)]
        if near := [each for each in below if PurePosixPath(each.file).parent == above] or below:
            break
    first, *others = near or lists
    if rival := next((other for other in others if other.names != first.names), None):
        raise BadInput(f"{first.file} and {rival.file} list different classes; keep one")
    return first
