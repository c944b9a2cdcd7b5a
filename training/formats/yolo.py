"""YOLO: class names, and for each frame a text file of boxes or polygons in 0-1 coordinates."""

from pathlib import PurePosixPath

import yaml

from occupancy.vision.errors import BadInput
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, centred_box, outline_from_pixels
from training.formats.words import parse_state

NAME = "YOLO"
_NAME_LISTS = ("classes.txt", ".names")
_MAX_YAML_CHARACTERS = 100_000


def label_files(files: Files) -> list[str]:
    """One name stands for all the files, since they share the list of classes."""
    return ["YOLO labels"] if _frame_files(files) else []


def read(files: Files, name: str, dataset: Dataset) -> None:
    classes = _class_names(files)
    for file in _frame_files(files):
        with dataset.row(file):
            lines = files.text(file).splitlines()
            frame = add_frame(dataset, files, files.find_image(PurePosixPath(file).stem, file))
            for number, line in enumerate(lines, 1):
                if fields := line.split():
                    with dataset.row(f"{file}, line {number}") as row:
                        frame.labels.append(_label(fields, classes, row))


def _frame_files(files: Files) -> list[str]:
    return files.containing(".txt", rb"(?m)^\W{0,8}\d+([ \t]+-?[\d.][\d.e-]{0,30}){4}")


def _label(fields: list[str], classes: dict[str, str], row: str) -> SlotLabel:
    if fields[0] not in classes:
        raise BadInput(f"there is no class {fields[0][:20]}")
    corners: object = fields[1:]
    if len(fields) in (5, 6):  # A sixth is a detector's confidence.
        x, y, width, height = map(float, fields[1:5])
        corners = centred_box(x, y, width, height, 0)
    return SlotLabel(
        parse_state(classes[fields[0]]), outline_from_pixels(corners, (1, 1)), where=row
    )


def _class_names(files: Files) -> dict[str, str]:
    for name in files.containing(".yaml", b"names") + files.containing(".yml", b"names"):
        if len(text := files.text(name)) > _MAX_YAML_CHARACTERS:
            raise BadInput(f"{name} is too long for a list of classes")
        try:
            # Plain strings only: YAML's merge keys can expand without bound.
            names = yaml.load(text, yaml.BaseLoader)["names"]
        except yaml.YAMLError:
            raise BadInput(f"{name} is not valid YAML") from None
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {str(number): word for number, word in numbered if isinstance(word, str)}
    for name in files.ending(*_NAME_LISTS):
        return {str(number): word for number, word in enumerate(files.text(name).splitlines())}
    raise BadInput("nothing says which class is free; add data.yaml or classes.txt")
