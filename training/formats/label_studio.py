"""Label Studio's JSON and JSON-MIN exports: polygons and boxes in percent, or a choice per crop."""

from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import FRAME_SUFFIXES
from occupancy.vision.outlines import WHOLE_FRAME
from training.formats.dataset import Dataset, LabelledFrame, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, outline_from_pixels, turned_box
from training.formats.words import parse_state

NAME = "Label Studio JSON"


def label_files(files: Files) -> list[str]:
    return files.containing(".json", rb'"(polygonlabels|rectanglelabels|from_name)"\s*:')


def read(files: Files, name: str, dataset: Dataset) -> None:
    document = files.json(name)
    for number, task in enumerate(document if isinstance(document, list) else [document], 1):
        with dataset.row(f"{name}, task {number}") as where:
            regions = _regions(task)
            frame = add_frame(dataset, files, files.find_image(_image_path(task), name))
            shapes = [region for region in regions if region.keys() & {"points", "width"}]
            for index, region in enumerate(shapes or regions, 1):
                with dataset.row(f"{where}, region {index}") as row:
                    _add_label(frame, region, row)


def _image_path(task: dict[str, Any]) -> str:
    for value in task.get("data", task).values():
        if isinstance(value, str):
            url = urlsplit(value)
            # Local storage is addressed as /data/local-files/?d=folder/frame.jpg
            path = parse_qs(url.query).get("d", [unquote(url.path)])[0]
            if path.lower().endswith(FRAME_SUFFIXES):
                return path
    raise BadInput("the task names no image")


def _regions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Those of the latest annotation, flattened to JSON-MIN's shape."""
    if "annotations" not in task:
        lists = (value for value in task.values() if isinstance(value, list))
        return [region for regions in lists for region in regions if isinstance(region, dict)]
    kept = [annotation for annotation in task["annotations"] if not annotation.get("was_cancelled")]
    merged: dict[object, dict[str, Any]] = {}
    # A shape and its separately chosen label are two results with one id.
    for index, result in enumerate(kept[-1]["result"] if kept else []):
        merged.setdefault(result.get("id", index), {}).update(result | result.get("value", {}))
    return list(merged.values())


def _add_label(frame: LabelledFrame, region: dict[str, Any], row: str) -> None:
    keys = ("polygonlabels", "rectanglelabels", "labels", "choices")
    state = parse_state(next((region[key][0] for key in keys if region.get(key)), None))
    if "points" in region:
        outline = outline_from_pixels(region["points"], (100, 100))
    elif "width" in region:
        size = float(region["original_width"]), float(region["original_height"])
        x, y, width, height = (
            float(region[k]) * side / 100
            for k, side in zip(("x", "y", "width", "height"), size * 2, strict=True)
        )
        outline = outline_from_pixels(
            turned_box(x, y, width, height, float(region.get("rotation", 0))), size
        )
    elif "choices" in region:
        outline, frame.is_crop = WHOLE_FRAME, True
    else:
        raise BadInput("the region is not a polygon or a box")
    frame.labels.append(SlotLabel(state, outline, where=row))
