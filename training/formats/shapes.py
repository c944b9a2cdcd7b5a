"""What the format readers share: frames from files, and outlines from pixels."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import MAX_CORNERS, checked_outline
from training.formats.dataset import Dataset, LabelledFrame, SlotLabel
from training.formats.files import Files
from training.formats.words import time_in_name, weather_in_path

Size = tuple[float, float]

# A few slots may be drawn past the edge, but not this share of them.
_MAX_OUTSIDE_SHARE = 0.25
_SAME_SHAPE = 0.02


def add_frame(dataset: Dataset, files: Files, name: str, **details: Any) -> LabelledFrame:
    """The frame of the image `name`. Its path gives the time and weather that `details` do not."""
    if name not in dataset.by_name:
        known: dict[str, Any] = {
            "taken_at": time_in_name(name),
            "conditions": weather_in_path(name),
        }
        known |= {key: value for key, value in details.items() if value}
        dataset.by_name[name] = LabelledFrame(name, files.reader(name), **known)
        dataset.frames.append(dataset.by_name[name])
    return dataset.by_name[name]


def stated_size(files: Files, image: str, width: Any, height: Any) -> Size:
    """The size at which a label file says that it was drawn, which survives resizing."""
    size = float(width or 0), float(height or 0)
    if not min(size) > 0:
        return files.image_size(image)
    if image in files and abs(size[0] / size[1] - 1) > 2 * _SAME_SHAPE:
        across, down = files.image_size(image)
        # Tools disagree on whether pixels count before or after EXIF's turn, and do not say.
        if abs(size[0] / size[1] * across / down - 1) < _SAME_SHAPE:
            raise BadInput(
                f"it was labelled at {size[0]:g}x{size[1]:g}, but upright it is {across}x{down}; "
                "export in YOLO or Label Studio's JSON, or label a copy that is stored upright"
            )
    return size


def add_pixel_labels(
    dataset: Dataset, files: Files, image: str, labels: list[SlotLabel], camera: str = ""
) -> None:
    """For outlines in pixels from a file that states no size, so the picture must be as it was."""
    size = files.image_size(image)
    outside = sum((np.asarray(label.outline).min(axis=0) > size).any() for label in labels)
    if outside > max(_MAX_OUTSIDE_SHARE * len(labels), 1):
        raise BadInput(
            f"{outside} of its {len(labels)} outlines lie beyond {size[0]}x{size[1]} pixels; "
            "add the picture at the size at which it was labelled"
        )
    frame = add_frame(dataset, files, image, camera=camera)
    for label in labels:
        with dataset.row(label.where):
            outline = outline_from_pixels(label.outline, size)
            frame.labels.append(SlotLabel(label.occupied, outline, label.slot, label.where))


def corner_pairs(corners: Any) -> Array:
    """`corners` may be pairs or a flat run of x and y, as numbers or text."""
    try:
        pairs = np.array(corners, dtype=np.float64).reshape(-1, 2)
    except TypeError, ValueError:
        pairs = np.empty((0, 2))
    if not pairs.size or not np.isfinite(pairs).all():
        raise BadInput("the corners are not pairs of numbers")
    return pairs


def outline_from_pixels(corners: Any, size: Size) -> Outline:
    if min(size) <= 0:
        raise BadInput("the image's size is missing")
    pixels = corner_pairs(corners)
    if len(pixels) > MAX_CORNERS:  # Traced from a mask.
        pixels = hull_of(pixels)
    return _checked((pixels / size).tobytes())


@lru_cache(maxsize=8192)
def _checked(corners: bytes) -> Outline:
    """A fixed camera's outlines come again in every frame, and checking takes most of a read."""
    outline = np.frombuffer(corners).reshape(-1, 2)
    is_closed = len(outline) > 3 and (outline[0] == outline[-1]).all()
    return checked_outline(outline[:-1] if is_closed else outline)


def hull_of(corners: Array) -> Array:
    hull = corners[
        cv2.convexHull(corners.astype(np.float32), returnPoints=False).ravel().astype(int)
    ]
    return hull[:: -(-len(hull) // MAX_CORNERS)]


def turned_box(left: float, top: float, width: float, height: float, degrees: float = 0) -> Outline:
    """A box in pixels, turned clockwise on screen about its top-left corner."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    return corners @ np.array([[cos, sin], [-sin, cos]]) + (left, top)


def centred_box(x: float, y: float, width: float, height: float, degrees: float) -> Outline:
    """A box in pixels, turned clockwise on screen about its centre."""
    box = turned_box(0, 0, width, height, degrees)
    return box - box.mean(axis=0) + (x, y)
