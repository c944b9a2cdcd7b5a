"""SPKL: a JSON file for each frame, with outlines in pixels."""

from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, outline_from_pixels
from training.formats.words import parse_state

NAME = "SPKL"


def label_files(files: Files) -> list[str]:
    return files.containing(".json", rb'"lots"\s*:')


def read(files: Files, name: str, dataset: Dataset) -> None:
    slots = list(files.json(name)["lots"])
    image = files.find_image(name[: -len(".json")], name)
    size = files.image_size(image)
    frame = add_frame(dataset, files, image)
    for number, slot in enumerate(slots, 1):
        with dataset.row(f"{name}, slot {number}") as row:
            outline = outline_from_pixels(slot["coordinates"], size)
            frame.labels.append(SlotLabel(parse_state(slot.get("label")), outline, where=row))
