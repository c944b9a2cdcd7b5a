"""COCO: one JSON file of images, categories and annotations in pixels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from occupancy.vision.frames import inspect_frame
from occupancy.vision.outlines import area_of
from training.formats.dataset import Dataset, LabelledFrame, Problem, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, centred_box, outline_from_pixels
from training.formats.words import parse_state, slot_name

NAME = "COCO"
FILE_NAME = "annotations.json"


def label_files(files: Files) -> list[str]:
    return files.containing(".json", rb'"categories"\s*:')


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
            size = float(image["width"]), float(image["height"])
            frame = add_frame(dataset, files, files.find_image(image["file_name"], name))
            for row, annotation in annotations:
                with dataset.row(row):
                    state = parse_state(categories[annotation["category_id"]])
                    slot = slot_name(annotation.get("attributes", {}).get("slot"))
                    outline = outline_from_pixels(_corners(annotation), size)
                    frame.labels.append(SlotLabel(state, outline, slot, row))
    for image_id, orphans in by_image.items():
        dataset.problems += [Problem(row, f"no image has the id {image_id}") for row, _ in orphans]


def _corners(annotation: dict[str, Any]) -> object:
    if isinstance(polygons := annotation.get("segmentation"), list) and polygons:
        return max(polygons, key=len)
    left, top, width, height = map(float, annotation["bbox"])
    degrees = float(annotation.get("attributes", {}).get("rotation", 0))
    return centred_box(left + width / 2, top + height / 2, width, height, degrees)


def write(frames: Sequence[LabelledFrame]) -> bytes:
    images, annotations = [], list[dict[str, Any]]()
    for number, frame in enumerate(frames, 1):
        header = inspect_frame(frame.read())
        images.append(
            {"id": number, "file_name": frame.name, "width": header.width, "height": header.height}
        )
        for label in frame.labels:
            corners = np.multiply(label.outline, (header.width, header.height)).round(2)  # type: ignore[arg-type]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": 2 if label.occupied else 1,
                    "segmentation": [corners.ravel().tolist()],
                    "bbox": [
                        *corners.min(axis=0).tolist(),
                        *np.ptp(corners, axis=0).round(2).tolist(),
                    ],
                    "area": round(area_of(corners), 2),
                    "iscrowd": 0,
                    "attributes": {"slot": label.slot},
                }
            )
    categories = [{"id": 1, "name": "free"}, {"id": 2, "name": "occupied"}]
    return orjson.dumps({"images": images, "categories": categories, "annotations": annotations})
