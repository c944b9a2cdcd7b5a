"""CVAT for images 1.1: one XML file of polygons and boxes in pixels."""

from xml.etree.ElementTree import Element

from occupancy.vision.errors import BadInput
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, centred_box, outline_from_pixels
from training.formats.words import parse_state

NAME = "CVAT XML"


def label_files(files: Files) -> list[str]:
    return files.containing(".xml", b"<annotations")


def read(files: Files, name: str, dataset: Dataset) -> None:
    root = files.xml(name)
    if root.find("track") is not None:
        raise BadInput('this is a video export; export as "CVAT for images" instead')
    for image in root.iter("image"):
        with dataset.row(f"{name}, {image.get('name')}") as where:
            size = float(image.attrib["width"]), float(image.attrib["height"])
            frame = add_frame(dataset, files, files.find_image(image.attrib["name"], name))
            for number, shape in enumerate((s for s in image if s.tag != "tag"), 1):
                with dataset.row(f"{where}, shape {number}") as row:
                    frame.labels.append(_label(shape, size, row))


def _label(shape: Element, size: tuple[float, float], row: str) -> SlotLabel:
    attributes = {a.get("name", "").lower(): a.text or "" for a in shape.iter("attribute")}
    state = attributes.get("state", attributes.get("occupied", shape.get("label")))
    slot = attributes.get("slot", attributes.get("name", ""))
    return SlotLabel(parse_state(state), outline_from_pixels(_corners(shape), size), slot, row)


def _corners(shape: Element) -> object:
    if shape.tag == "polygon":
        return [corner.split(",") for corner in shape.attrib["points"].split(";")]
    if shape.tag == "box":
        left, top, right, bottom = (float(shape.attrib[k]) for k in ("xtl", "ytl", "xbr", "ybr"))
        centre = (left + right) / 2, (top + bottom) / 2
        return centred_box(*centre, right - left, bottom - top, float(shape.get("rotation", 0)))
    raise BadInput(f"a {shape.tag} is not an outline; use polygons or boxes")
