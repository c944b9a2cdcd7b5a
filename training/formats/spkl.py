"""SPKL: a JSON file for each frame, with outlines in pixels."""

from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_pixel_labels, corner_pairs
from training.formats.words import parse_state

NAME = "SPKL"


def label_files(files: Files) -> list[str]:
    return files.containing(".json", rb'"lots"\s*:')


def read(files: Files, name: str, dataset: Dataset) -> None:
    slots, labels = list(files.json(name)["lots"]), []
    image = files.find_image(name[: -len(".json")], name)
    for number, slot in enumerate(slots, 1):
        with dataset.row(f"{name}, slot {number}") as row:
            corners = corner_pairs(slot["coordinates"])
            labels.append(SlotLabel(parse_state(slot.get("label")), corners, where=row))
    add_pixel_labels(dataset, files, image, labels)
