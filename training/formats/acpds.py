"""ACPDS: one JSON file of splits, with outlines in 0-1 coordinates."""

from occupancy.vision.outlines import checked_outline
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame
from training.formats.words import parse_state

NAME = "ACPDS"


def label_files(files: Files) -> list[str]:
    return files.containing(".json", b'"rois_list"')


def read(files: Files, name: str, dataset: Dataset) -> None:
    for split, content in files.json(name).items():
        columns = content["file_names"], content["rois_list"], content["occupancy_list"]
        for image, outlines, states in zip(*columns, strict=True):
            with dataset.row(f"{name}, {image}") as where:
                rows = list(zip(outlines, states, strict=True))
                frame = add_frame(dataset, files, files.find_image(image, name), split=split)
                for number, (corners, state) in enumerate(rows, 1):
                    with dataset.row(f"{where}, slot {number}") as row:
                        outline = checked_outline(corners)
                        frame.labels.append(SlotLabel(parse_state(state), outline, where=row))
