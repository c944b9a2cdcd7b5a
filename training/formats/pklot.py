"""PKLot: an XML file beside each frame, with outlines in pixels."""

from xml.etree.ElementTree import Element

from occupancy.vision.errors import BadInput
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, centred_box, outline_from_pixels
from training.formats.words import parse_state

NAME = "PKLot"


def label_files(files: Files) -> list[str]:
    return files.containing(".xml", b"<parking")


def read(files: Files, name: str, dataset: Dataset) -> None:
    parking = files.xml(name)
    image = files.find_image(name[: -len(".xml")], name)
    size = files.image_size(image)
    frame = add_frame(dataset, files, image, camera=parking.get("id", "").lower())
    for space in parking.iter("space"):
        slot = space.get("id", "")
        with dataset.row(f"{name}, space {slot}") as row:
            outline = outline_from_pixels(_corners(space), size)
            frame.labels.append(SlotLabel(parse_state(space.get("occupied")), outline, slot, row))


def _corners(space: Element) -> object:
    if points := [point for point in space.iter() if point.tag.lower() == "point"]:
        return [(point.attrib["x"], point.attrib["y"]) for point in points]
    box = {
        key: float(value) for part in space.iterfind("rotatedRect/*") for key, value in part.items()
    }
    if not box:
        raise BadInput("the space has no outline")
    return centred_box(box["x"], box["y"], box["w"], box["h"], box["d"])
