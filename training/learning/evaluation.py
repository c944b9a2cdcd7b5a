"""Scores a reader on labelled frames, from their bytes, exactly as `classify` reads them."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2
import numpy as np

from occupancy.vision.arrays import Image
from occupancy.vision.frames import decode_frame, encode_jpeg, inspect_frame
from occupancy.vision.outlines import Outlines, bounding_outline
from occupancy.vision.reading import SlotReader
from training.formats.dataset import LabelledFrame
from training.learning.scores import Confusion

_DUSK = (255 * 0.35 * np.linspace(0, 1, 256) ** 1.3).astype(np.uint8)

Variant = Callable[[LabelledFrame], LabelledFrame]


def evaluate(reader: SlotReader, frames: Iterable[LabelledFrame]) -> Confusion:
    truth, probabilities = [], []
    for frame in frames:
        outlines = Outlines([outline for outline, _ in frame.known])
        probabilities.append(reader.read(inspect_frame(frame.read()), outlines).probabilities)
        truth += [occupied for _, occupied in frame.known]
    return Confusion.of(np.array(truth), np.concatenate(probabilities))


def _repainted(change: Callable[[Image], Image]) -> Variant:
    return lambda frame: replace(
        frame, read=lambda: encode_jpeg(change(decode_frame(frame.read())), 90)
    )


def _boxed(frame: LabelledFrame) -> LabelledFrame:
    labels = [
        replace(x, outline=bounding_outline(x.outline))
        for x in frame.labels
        if x.outline is not None
    ]
    return replace(frame, labels=labels)


VARIANTS: dict[str, Variant] = {
    "as published": lambda frame: frame,
    "outlines as boxes": _boxed,
    "darkened": _repainted(lambda image: cv2.LUT(image, _DUSK)),
    "grey": _repainted(lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)),
    "half resolution": _repainted(
        lambda i: cv2.resize(i, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    ),
}
