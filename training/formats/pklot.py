"""PKLot: an XML file beside each frame, with outlines in pixels."""

from xml.etree.ElementTree import Element

from occupancy.vision.errors import BadInput
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_pixel_labels, centred_box, corner_pairs
from training.formats.words import parse_state

NAME = "PKLot"


def label_files(files: Files) -> list[str]:
    return files.containing(".xml", b"<parking")


def read(files: Files, name: str, dataset: Dataset) -> None:
    parking, labels = files.xml(name), []
    image = files.find_image(name[: -len(".xml")], name)
    for space in parking.iter("space"):
        slot = space.get("id", "")
        with dataset.row(f"{name}, space {slot}") as row:
            corners = corner_pairs(_corners(space))
            labels.append(SlotLabel(parse_state(space.get("occupied")), corners, slot, row))
    add_pixel_labels(dataset, files, image, labels, parking.get("id", "").lower())


def _corners(space: Element) -> object:
    if points := [point for point in space.iter() if point.tag.lower() == "point"]:
        return [(point.attrib["x"], point.attrib["y"]) for point in points]
    box = {
        key: float(value) for part in space.iterfind("rotatedRect/*") for key, value in part.items()
    }
    if not box:
        raise BadInput("the space has no outline")
    return centred_box(box["x"], box["y"], box["w"], box["h"], box["d"])
