"""One camera's outlines, read from layout files and from label files, and written out again."""

import io
import unicodedata
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import orjson

from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.layout import MAX_NAME_LENGTH, MAX_SLOTS, Layout
from occupancy.vision.outline_repair import repaired_slot
from occupancy.vision.outlines import checked_outline
from training.formats import cnr_ext, coco, yolo
from training.formats.dataset import Dataset, LabelledFrame, Problem, SlotLabel
from training.formats.files import Files
from training.formats.recognition import FORMATS, read_as
from training.formats.shapes import outline_from_pixels
from training.formats.words import slot_name

Size = tuple[int, int]

_NOTES_KEPT = 50
_PAST_THE_EDGE = 1.1
_ANY_CLASS = b"unknown\n" * 1000


@dataclass
class FoundLayout:
    format: str
    slots: list[SlotLabel] = field(default_factory=list)
    area: Outline | None = None
    no_parking: list[Outline] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was repaired or left out."""


class _OutlineFiles(Files):
    """Label files need no picture here: one that is missing is taken to be the camera's frame."""

    def __init__(self, contents: dict[str, bytes], frame_size: Size) -> None:
        super().__init__({name: partial(io.BytesIO, data) for name, data in contents.items()})
        self._frame_size = frame_size

    def find_image(self, reference: str, beside: str = "") -> str:
        try:
            return super().find_image(reference, beside)
        except BadInput:
            return reference

    def image_size(self, name: str = "") -> Size:
        if self.images:
            return super().image_size(name if name in self else self.images[0])
        if not all(self._frame_size):
            raise BadInput("its corners are pixels; wait for a frame, or add the picture to it")
        return self._frame_size


def read_layout(contents: dict[str, bytes], frame_size: Size) -> FoundLayout:
    """`contents` are by file name. A bad outline is named and costs no other."""
    files = _OutlineFiles(contents, frame_size)
    if names := files.containing(".json", rb'"slots"\s*:\s*\['):
        found, dataset = _read_parkweb(files.json(names[0]))
    elif names := files.containing(".json", rb'^\W{0,40}"points"\s*:'):
        found, dataset = _read_ultralytics(files.json(names[0]), files.image_size())
    else:
        if yolo.label_files(files):
            labels = {name: files.read(name) for name in yolo.frame_files(files) + files.images}
            files = _OutlineFiles(labels | {"classes.txt": _ANY_CLASS}, frame_size)
        found, dataset = _read_labels(files)
    if len(found.slots) > MAX_SLOTS:
        raise BadInput(f"a layout has at most {MAX_SLOTS:,} slots")
    found.slots = _tidied(found.slots, dataset)
    if not found.slots and dataset.problems:
        raise BadInput(str(dataset.problems[0]))
    found.notes += map(str, dataset.problems[:_NOTES_KEPT])
    if (more := len(dataset.problems) - _NOTES_KEPT) > 0:
        found.notes.append(f"And {more} more.")
    return found


def _read_parkweb(document: Any) -> tuple[FoundLayout, Dataset]:
    found, dataset = FoundLayout("Parkweb"), Dataset("Parkweb")
    with dataset.row("the layout"):
        for number, slot in enumerate(document["slots"][: MAX_SLOTS + 1], 1):
            name = slot_name(slot.get("id")) if isinstance(slot, dict) else ""
            with dataset.row(f"slot {name[:MAX_NAME_LENGTH] or number}") as row:
                checked_outline(slot["polygon"])
                found.slots.append(SlotLabel(None, np.array(slot["polygon"], float), name, row))
        with dataset.row("the area"):
            found.area = checked_outline(document["area"]) if document.get("area") else None
        for number, zone in enumerate(document.get("no_parking", [])[:MAX_SLOTS], 1):
            with dataset.row(f"no-parking zone {number}"):
                found.no_parking.append(checked_outline(zone))
        for name in ("slot_width_m", "slot_length_m", "camera_height_m"):
            if (metres := document.get(name)) is not None:
                found.notes.append(
                    f"Its {name} is {float(metres):g}; enter that under Calibration."
                )
    return found, dataset


def _read_ultralytics(document: Any, size: Size) -> tuple[FoundLayout, Dataset]:
    found, dataset = FoundLayout("Ultralytics"), Dataset("Ultralytics")
    with dataset.row("the layout"):
        for number, region in enumerate(document[: MAX_SLOTS + 1], 1):
            with dataset.row(f"region {number}") as row:
                outline = outline_from_pixels(region["points"], size)
                found.slots.append(SlotLabel(None, outline, where=row))
    outlines = (slot.outline for slot in found.slots if slot.outline is not None)
    if any(outline.max() > _PAST_THE_EDGE for outline in outlines):
        found.notes.append(
            f"Some corners lie beyond {size[0]}x{size[1]} pixels. If they were drawn on a larger "
            "picture, import that picture together with the file."
        )
    return found, dataset


def _read_labels(files: Files) -> tuple[FoundLayout, Dataset]:
    if cnr_ext.box_files(files):
        dataset = _read_cnr_boxes(files)
    elif known := next((each for each in FORMATS if each.label_files(files)), None):
        dataset = read_as(known, files, known.label_files(files))
    else:
        raise BadInput("this is not a layout, nor a label file in a format that Parkweb reads")
    frames = [f for f in dataset.frames if not f.is_crop and any(map(_is_outlined, f.labels))]
    if not frames:
        raise BadInput(str(next(iter(dataset.problems), "these labels have no outlines")))
    frame = max(frames, key=lambda f: (f.name in files, sum(map(_is_outlined, f.labels))))
    found = FoundLayout(dataset.format, list(filter(_is_outlined, frame.labels)))
    if len(frames) > 1:
        found.notes.append(
            f"Of {len(frames)} frames, {PurePosixPath(frame.name).name} was taken. For another, "
            "import its picture together with the labels."
        )
    return found, dataset


def _read_cnr_boxes(files: Files) -> Dataset:
    """CNR-EXT keeps each camera's boxes apart from its labels."""
    dataset = Dataset(cnr_ext.NAME)
    with dataset.row("the boxes"):
        for camera, boxes in cnr_ext.boxes_by_camera(files).items():
            labels = [SlotLabel(None, box, slot, f"slot {slot}") for slot, box in boxes.items()]
            dataset.frames.append(LabelledFrame(camera, bytes, labels))
    return dataset


def _is_outlined(label: SlotLabel) -> bool:
    return label.outline is not None


def _is_fit(name: str) -> bool:
    return len(name) <= MAX_NAME_LENGTH and "Cc" not in map(unicodedata.category, name)


def _tidied(slots: list[SlotLabel], dataset: Dataset) -> list[SlotLabel]:
    """Outlines are repaired. A name that is taken or unfit is dropped, and the editor gives one."""
    tidied, names = [], set[str]()
    for slot in slots:
        assert slot.outline is not None
        with dataset.row(slot.where):
            outline, name = repaired_slot(slot.outline), " ".join(slot.slot.split())
            if not np.array_equal(outline, slot.outline):
                dataset.problems.append(Problem(slot.where, "its outline was repaired"))
            if name in names or not _is_fit(name):
                dataset.problems.append(Problem(slot.where, "its name is taken or unfit"))
                name = ""
            names.update({name} - {""})
            tidied.append(replace(slot, outline=outline, slot=name))
    return tidied


def write_parkweb(layout: Layout, size: Size) -> bytes:
    return layout.model_dump_json(exclude_defaults=True).encode()


def write_ultralytics(layout: Layout, size: Size) -> bytes:
    corners = ((outline * size).round().astype(int) for outline in layout.outlines.polygons)
    return orjson.dumps([{"points": points.tolist()} for points in corners])


def write_coco(layout: Layout, size: Size) -> bytes:
    labels = [SlotLabel(None, np.array(slot.polygon), slot.id) for slot in layout.slots]
    return coco.write_sized([LabelledFrame("frame.jpg", bytes, labels)], [size], ["parking slot"])


WRITERS = {"parkweb": write_parkweb, "ultralytics": write_ultralytics, "coco": write_coco}
