"""Writes frames' labels in each format that Parkweb imports."""

import io
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import openpyxl

from occupancy.vision.frames import decode_frame, encode_jpeg, inspect_frame
from training.formats import coco
from training.formats.dataset import LabelledFrame

Frames = list[LabelledFrame]
Files = dict[str, bytes | str]

_WORDS = "free", "occupied"


def _labels(frame: LabelledFrame, size: Any = None) -> Iterator[tuple[str, int, Any]]:
    """Names, states and corners, which are the frame's pixels unless `size` is given."""
    picture = inspect_frame(frame.read())
    for label in frame.labels:
        corners = np.asarray(label.outline) * (size or (picture.width, picture.height))
        yield label.slot, int(bool(label.occupied)), corners.round(5).tolist()


def _beside(frames: Frames, suffix: str, write: Callable[[LabelledFrame], str]) -> Files:
    return {frame.name.replace(".jpg", suffix): write(frame) for frame in frames}


def _rows(frames: Frames) -> list[tuple[str, str, str]]:
    rows = [(f.name, slot, _WORDS[state]) for f in frames for slot, state, _ in _labels(f)]
    return [("frame", "slot", "state"), *rows]


def csv(frames: Frames) -> str:
    return "\n".join(map(",".join, _rows(frames)))


def _xlsx(frames: Frames) -> Files:
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
    for row in _rows(frames):
        sheet.append(row)
    book.save(file := io.BytesIO())
    return {"labels.xlsx": file.getvalue()}


def _pklot(frame: LabelledFrame) -> str:
    spaces = (
        f'<space id="{slot}" occupied="{state}"><contour>'
        + "".join(f'<point x="{x}" y="{y}"/>' for x, y in corners)
        + "</contour></space>"
        for slot, state, corners in _labels(frame)
    )
    return f'<parking id="lot">{"".join(spaces)}</parking>'


def _spkl(frame: LabelledFrame) -> str:
    return json.dumps({"lots": [{"coordinates": c, "label": s} for _, s, c in _labels(frame)]})


def _yolo(frame: LabelledFrame) -> str:
    return "\n".join(f"{s} {' '.join(map(str, np.ravel(c)))}" for _, s, c in _labels(frame, 1))


def _cvat(frames: Frames) -> Files:
    def image(frame: LabelledFrame) -> str:
        size = inspect_frame(frame.read())
        shapes = "".join(
            f'<polygon label="{_WORDS[state]}" points="{";".join(f"{x},{y}" for x, y in c)}"/>'
            for _, state, c in _labels(frame)
        )
        return f'<image name="{frame.name}" width="{size.width}" height="{size.height}">{shapes}'

    return {"a.xml": f"<annotations>{'</image>'.join(map(image, frames))}</image></annotations>"}


def _acpds(frames: Frames) -> Files:
    columns = {
        "file_names": [frame.name for frame in frames],
        "rois_list": [[corners for _, _, corners in _labels(f, 1)] for f in frames],
        "occupancy_list": [[label.occupied for label in f.labels] for f in frames],
    }
    return {"annotations.json": json.dumps({"train": columns})}


def _label_studio(frames: Frames) -> Files:
    def task(frame: LabelledFrame) -> dict[str, Any]:
        values = ({"points": c, "polygonlabels": [_WORDS[s]]} for _, s, c in _labels(frame, 100))
        result = [{"value": value} for value in values]
        return {"data": {"image": frame.name}, "annotations": [{"result": result}]}

    return {"project.json": json.dumps(list(map(task, frames)))}


def _cnr_ext(frames: Frames) -> Files:
    boxes, lines = ["SlotId,X,Y,W,H"], []
    for number, (_, _, corners) in enumerate(_labels(frames[0], (2592, 1944))):
        low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        boxes.append(",".join(f"{value:.0f}" for value in (number, *low, *(high - low))))
    files: Files = {}
    for frame in frames:
        day, hour, minute, _ = frame.name.split("_")
        files[f"camera1/{day}_{hour}{minute}.jpg"] = frame.read()
        for number, (_, state, _) in enumerate(_labels(frame)):
            lines.append(f"S_{day}_{hour}.{minute}_C01_{number}.jpg {state}")
    return files | {"camera1.csv": "\n".join(boxes), "LABELS/camera1.txt": "\n".join(lines)}


def _crops(frames: Frames) -> Files:
    files: Files = {}
    for number, frame in enumerate(frames):
        image = decode_frame(frame.read())
        for slot, state, corners in _labels(frame):
            (left, top), (right, bottom) = np.sort(corners, axis=0)[[0, -1]].clip(0).astype(int)
            crop = encode_jpeg(image[top:bottom, left:right].copy())
            # Bytes after its end keep a frame that comes round again from being a duplicate.
            files[f"{_WORDS[state]}/{slot}-{frame.name}"] = crop + b"%d" % number
    return files


# By the module of training.formats that reads it, and then by variant.
WRITERS: dict[str, Callable[[Frames], Files]] = {
    "sheets CSV": lambda frames: {"labels.csv": csv(frames)},
    "sheets xlsx": _xlsx,
    "pklot": lambda frames: _beside(frames, ".xml", _pklot),
    "spkl": lambda frames: _beside(frames, ".json", _spkl),
    "yolo": lambda frames: _beside(frames, ".txt", _yolo) | {"classes.txt": "\n".join(_WORDS)},
    "coco": lambda frames: {"coco.json": coco.write(frames)},
    "cvat": _cvat,
    "acpds": _acpds,
    "label_studio": _label_studio,
    "cnr_ext": _cnr_ext,
    "crops": _crops,
}


def with_pictures(kind: str, frames: Frames) -> Files:
    files = WRITERS[kind](frames)
    has_pictures = any(name.endswith(".jpg") for name in files)
    return files if has_pictures else files | {frame.name: frame.read() for frame in frames}
