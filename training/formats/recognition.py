"""Recognises which label format some files are in, and reads them."""

import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Protocol

import numpy as np

from occupancy.vision.errors import BadInput, about
from occupancy.vision.outlines import WHOLE_FRAME
from training.formats import (
    acpds,
    cnr_ext,
    coco,
    crops,
    cvat,
    label_studio,
    pklot,
    sheets,
    spkl,
    yolo,
)
from training.formats.dataset import Dataset, LabelledFrame, Problem
from training.formats.files import Files


class Format(Protocol):
    NAME: str

    def label_files(self, files: Files) -> list[str]:
        """The files that hold labels in this format."""

    def read(self, files: Files, name: str, dataset: Dataset) -> None:
        """Adds one of those files' frames and problems to the dataset."""


# The most distinctive come first: CNR-EXT has CSV and text files too.
FORMATS: tuple[Format, ...] = (
    pklot,
    cvat,
    cnr_ext,
    acpds,
    coco,
    label_studio,
    spkl,
    yolo,
    sheets,
    crops,
)


def read_dataset(files: Files) -> Dataset:
    for label_format in FORMATS:
        if names := label_format.label_files(files):
            dataset = read_as(label_format, files, names)
            if not (dataset.problems or any(frame.labels for frame in dataset.frames)):
                dataset.problems.append(Problem(names[0], "it holds no labels"))
            return dataset
    known = ", ".join(label_format.NAME for label_format in FORMATS)
    raise BadInput(f"no labels found; the formats read are {known}")


def passed_over(files: Files, read: Dataset) -> Iterator[Problem]:
    """Other formats' labels. They may repeat those that were read, so the two are not merged."""
    for other in FORMATS[[each.NAME for each in FORMATS].index(read.format) + 1 :]:
        names = other.label_files(files)
        frames = read_as(other, files, names).frames
        if label := next((label for frame in frames for label in frame.labels), None):
            advice = f"upload any that the {read.format} labels lack on their own"
            yield Problem(label.where, f"it and the rest of its format are left out; {advice}")


def read_as(label_format: Format, files: Files, names: list[str]) -> Dataset:
    dataset = Dataset(label_format.NAME)
    for name in names:
        with dataset.row(name):
            label_format.read(files, name, dataset)
    for frame in dataset.frames:
        outlines = (np.asarray(label.outline) for label in frame.labels)
        frame.is_crop = bool(frame.labels) and all(np.array_equal(o, WHOLE_FRAME) for o in outlines)
    return dataset


def load_dataset(path: Path) -> Dataset:
    """Reads a folder or a zip."""
    with about(path):
        return read_dataset(Files.at(path))


def training_frames(path: Path, leave_out: Sequence[str]) -> list[LabelledFrame]:
    """A data set's frames, less those that it or the caller sets aside for testing."""
    dataset = load_dataset(path)
    for problem in dataset.problems:
        print(f"{path}: skipped {problem}", file=sys.stderr)
    return [
        frame
        for frame in dataset.frames
        if frame.split in ("", "train") and not any(fnmatch(frame.name, glob) for glob in leave_out)
    ]
