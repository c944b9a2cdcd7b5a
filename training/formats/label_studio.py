"""Label Studio's JSON and JSON-MIN exports: polygons and boxes in percent, or a choice per crop."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import FRAME_SUFFIXES
from occupancy.vision.outlines import WHOLE_FRAME
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame, outline_from_pixels, turned_box
from training.formats.words import shape_state

NAME = "Label Studio JSON"
_GEOMETRY = ("points", "x", "y", "width", "height", "rotation", "rle")

Json = dict[str, Any]


@dataclass
class _Region:
    """A shape, its classes and the choices made about it may each be a result of its own."""

    shape: Json = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    choices: list[tuple[str, str]] = field(default_factory=list)
    """Each with the name of its question."""


def label_files(files: Files) -> list[str]:
    keys = rb'"(polygonlabels|rectanglelabels|from_name|original_width)"\s*:'
    return files.containing(".json", keys)


def read(files: Files, name: str, dataset: Dataset) -> None:
    document = files.json(name)
    # JSON-MIN repeats a task for each of its annotations.
    tasks = defaultdict(list)
    for number, record in enumerate(document if isinstance(document, list) else [document], 1):
        with dataset.row(f"{name}, task {number}") as where:
            # Target storage keeps an annotation with its task inside it.
            is_inside_out = "result" in record and isinstance(record.get("task"), dict)
            task = record["task"] | {"annotations": [record]} if is_inside_out else record
            tasks[task.get("id", where), _image_path(task)].append((where, task))
    for (_, path), records in tasks.items():
        with dataset.row(records[0][0]) as where:
            regions = _regions(_latest(record for _, record in records))
            frame = add_frame(dataset, files, files.find_image(path, name))
            for index, region in enumerate(regions, 1):
                with dataset.row(f"{where}, region {index}") as row:
                    state = shape_state(region.classes, region.choices)
                    frame.labels.append(SlotLabel(state, _outline(region), where=row))


def _image_path(task: Json) -> str:
    for value in task.get("data", task).values():
        if isinstance(value, str):
            url = urlsplit(value)
            # Local storage is addressed as /data/local-files/?d=folder/frame.jpg
            path = parse_qs(url.query).get("d", [unquote(url.path)])[0]
            if path.lower().endswith(FRAME_SUFFIXES):
                return path
    raise BadInput("the task names no image")


def _latest(annotations: Iterable[Json]) -> Json:
    """The ground truth, or else the last one saved. Exports list them in no set order."""
    kept = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    return max(
        reversed(kept),
        key=lambda a: (bool(a.get("ground_truth")), a.get("updated_at") or a.get("created_at", "")),
        default={},
    )


def _regions(task: Json) -> list[_Region]:
    if "annotations" in task:
        given = _latest(task["annotations"]).get("result") or []
        results = [result | result["value"] for result in given if "value" in result]
    else:
        lists = (value for value in task.values() if isinstance(value, list))
        results = [result for each in lists for result in each if isinstance(result, dict)]
    regions: dict[object, _Region] = defaultdict(_Region)
    for index, result in enumerate(results):
        geometry = [result[key] for key in _GEOMETRY if key in result]
        # JSON-MIN has no ids, but repeats the shape.
        region = regions[result.get("id") or str(geometry or index)]
        region.shape |= result if geometry else {}
        for key in ("polygonlabels", "rectanglelabels", "labels"):
            region.classes += result.get(key, [])
        region.choices += [(result.get("from_name", ""), c) for c in result.get("choices", [])]
    if shaped := [region for region in regions.values() if region.shape]:
        return shaped
    # With no shape, the picture is a crop, and the choices are its classes.
    choices = [choice for region in regions.values() for choice in region.choices]
    return [_Region({}, [word for _, word in choices], choices)] if choices else []


def _outline(region: _Region) -> Outline:
    shape = region.shape
    if "points" in shape:
        return outline_from_pixels(shape["points"], (100, 100))
    if "width" in shape and "height" in shape:
        size = 100.0, 100.0
        # It turns in pixels, about its first corner.
        if degrees := float(shape.get("rotation", 0)):
            size = float(shape["original_width"]), float(shape["original_height"])
        x, y, width, height = (
            float(shape[key]) * side / 100
            for key, side in zip(("x", "y", "width", "height"), size * 2, strict=True)
        )
        return outline_from_pixels(turned_box(x, y, width, height, degrees), size)
    if shape:
        raise BadInput("the region is not a polygon or a box")
    return WHOLE_FRAME
