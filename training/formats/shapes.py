"""What the format readers share: frames from files, and outlines from pixels."""

from typing import Any

import numpy as np

from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import checked_outline
from training.formats.dataset import Dataset, LabelledFrame
from training.formats.files import Files
from training.formats.words import time_in_name, weather_in_path


def add_frame(dataset: Dataset, files: Files, name: str, **details: Any) -> LabelledFrame:
    """Appends the image `name`, with the time and weather that its path gives."""
    known: dict[str, Any] = {"taken_at": time_in_name(name), "conditions": weather_in_path(name)}
    frame = LabelledFrame(name, files.reader(name), **(known | details))
    dataset.frames.append(frame)
    return frame


def outline_from_pixels(corners: Any, size: tuple[float, float]) -> Outline:
    """`corners` may be pairs or a flat run of x and y, as numbers or text."""
    try:
        pixels = np.array(corners, dtype=np.float64).reshape(-1, 2)
    except (TypeError, ValueError):
        raise BadInput("the corners are not pairs of numbers") from None
    if min(size) <= 0:
        raise BadInput("the image's size is missing")
    return checked_outline(pixels / size)


def turned_box(left: float, top: float, width: float, height: float, degrees: float = 0) -> Outline:
    """A box in pixels, turned clockwise on screen about its top-left corner."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    return corners @ np.array([[cos, sin], [-sin, cos]]) + (left, top)


def centred_box(x: float, y: float, width: float, height: float, degrees: float) -> Outline:
    """A box in pixels, turned clockwise on screen about its centre."""
    box = turned_box(0, 0, width, height, degrees)
    return box - box.mean(axis=0) + (x, y)
