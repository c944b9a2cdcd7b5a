"""COCO: one JSON file of images, categories and annotations in pixels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import orjson

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.outlines import Outlines, area_of
from training.formats.dataset import Dataset, LabelledFrame, Problem, SlotLabel
from training.formats.files import Files
from training.formats.shapes import (
    add_frame,
    centred_box,
    corner_pairs,
    hull_of,
    outline_from_pixels,
    stated_size,
)
from training.formats.words import conditions_in, slot_name, state_and_slot

NAME = "COCO"
FILE_NAME = "annotations.json"


def label_files(files: Files) -> list[str]:
    """Categories alone would also be the notes in Label Studio's YOLO export."""
    return files.containing(".json", rb'"categories"\s*:', rb'"(images|annotations)"\s*:')


def read(files: Files, name: str, dataset: Dataset) -> None:
    document = files.json(name)
    categories = {category["id"]: category["name"] for category in document["categories"]}
    by_image = defaultdict(list)
    for number, annotation in enumerate(document["annotations"], 1):
        with dataset.row(f"{name}, annotation {number}") as row:
            by_image[annotation["image_id"]].append((row, annotation))
    for image in document["images"]:
        with dataset.row(f"{name}, {image.get('file_name')}"):
            annotations = by_image.pop(image["id"], [])
            picture = files.find_image(image["file_name"], name)
            size = stated_size(files, picture, image.get("width"), image.get("height"))
            conditions = conditions_in(str(image.get("conditions")))
            camera = slot_name(image.get("camera"))
            frame = add_frame(dataset, files, picture, camera=camera, conditions=conditions)
            for row, annotation in annotations:
                with dataset.row(row):
                    kind = categories[annotation["category_id"]]
                    state, slot = state_and_slot(kind, annotation.get("attributes") or {})
                    outline = outline_from_pixels(_corners(annotation), size)
                    frame.labels.append(SlotLabel(state, outline, slot, row))
    for image_id, orphans in by_image.items():
        dataset.problems += [Problem(row, f"no image has the id {image_id}") for row, _ in orphans]


def _corners(annotation: dict[str, Any]) -> object:
    if int(annotation.get("iscrowd") or 0):
        raise BadInput("iscrowd marks a group or a mask, not one slot; use polygons or boxes")
    if isinstance(parts := annotation.get("segmentation"), list) and any(parts):
        # What stands in front of a slot, such as a lamp post, cuts it into parts.
        return hull_of(corner_pairs(np.hstack(parts))) if len(parts) > 1 else parts[0]
    left, top, width, height = map(float, annotation["bbox"])
    degrees = float((annotation.get("attributes") or {}).get("rotation", 0))
    return centred_box(left + width / 2, top + height / 2, width, height, degrees)


def write(frames: Sequence[LabelledFrame]) -> bytes:
    headers = (inspect_frame(frame.read()) for frame in frames)
    return write_sized(frames, ((h.width, h.height) for h in headers), ("free", "occupied"))


def write_sized(
    frames: Sequence[LabelledFrame], sizes: Iterable[tuple[int, int]], classes: Sequence[str]
) -> bytes:
    """Occupied slots are of the second class, and all others of the first."""
    images, annotations = [], list[dict[str, Any]]()
    for number, (frame, size) in enumerate(zip(frames, sizes, strict=True), 1):
        image = {"id": number, "file_name": frame.name, "width": size[0], "height": size[1]}
        images.append(image | {"camera": frame.camera, "conditions": " ".join(frame.conditions)})
        outlines = Outlines([(np.asarray(label.outline) * size).round(2) for label in frame.labels])
        first, last = outlines.bounds.transpose(1, 0, 2)
        boxes = np.hstack([first, last - first]).round(2).tolist()
        for label, corners, box in zip(frame.labels, outlines.polygons, boxes, strict=True):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": 2 if label.occupied else 1,
                    "segmentation": [corners.ravel().tolist()],
                    "bbox": box,
                    "area": round(area_of(corners), 2),
                    "iscrowd": 0,
                    "attributes": {"slot": label.slot},
                }
            )
    categories = [{"id": n, "name": name, "supercategory": ""} for n, name in enumerate(classes, 1)]
    header = {"info": {"description": "Exported from Parkweb"}, "licenses": []}
    return orjson.dumps(
        header | {"images": images, "categories": categories, "annotations": annotations}
    )
