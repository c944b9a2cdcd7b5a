"""CVAT for images 1.1: one XML file of polygons and boxes in pixels."""

from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from occupancy.vision.errors import BadInput
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, centred_box, outline_from_pixels, stated_size
from training.formats.words import state_and_slot

NAME = "CVAT XML"


def label_files(files: Files) -> list[str]:
    return files.containing(".xml", b"<annotations")


def read(files: Files, name: str, dataset: Dataset) -> None:
    root = files.xml(name)
    if root.find("track") is not None:
        raise BadInput('this is a video export; export as "CVAT for images" instead')
    for image in root.iter("image"):
        with dataset.row(f"{name}, {image.get('name')}") as where:
            # A project's export keeps each subset's pictures in a folder of that name.
            path = PurePosixPath(image.get("subset", ""), image.attrib["name"])
            picture = files.find_image(str(path), name)
            size = stated_size(files, picture, image.get("width"), image.get("height"))
            shapes = [shape for shape in image if shape.tag != "tag"]
            if len(image) and not shapes:
                raise BadInput("it has only tags; outline its slots, or export crops as ImageNet")
            frame = add_frame(dataset, files, picture)
            for number, shape in enumerate(shapes, 1):
                with dataset.row(f"{where}, shape {number}") as row:
                    outline = outline_from_pixels(_corners(shape), size)
                    attributes = {a.get("name", ""): a.text for a in shape.iter("attribute")}
                    state, slot = state_and_slot(shape.get("label"), attributes)
                    frame.labels.append(SlotLabel(state, outline, slot, row))


def _corners(shape: Element) -> object:
    if shape.tag == "polygon":
        return [corner.split(",") for corner in shape.attrib["points"].split(";")]
    if shape.tag == "box":
        left, top, right, bottom = (float(shape.attrib[k]) for k in ("xtl", "ytl", "xbr", "ybr"))
        centre = (left + right) / 2, (top + bottom) / 2
        return centred_box(*centre, right - left, bottom - top, float(shape.get("rotation", 0)))
    raise BadInput(f"a {shape.tag} is not an outline; use polygons or boxes")
