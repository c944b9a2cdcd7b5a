"""Pictures of single slots, sorted into folders named for their state."""

from contextlib import suppress
from pathlib import PurePosixPath

from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import WHOLE_FRAME
from training.formats.dataset import Dataset, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame
from training.formats.words import parse_state

NAME = "folders of crops"


def label_files(files: Files) -> list[str]:
    return files.images if any(_state_of(name) is not None for name in files.images) else []


def read(files: Files, name: str, dataset: Dataset) -> None:
    if (state := _state_of(name)) is None:
        raise BadInput("it is in no folder named free or occupied")
    add_frame(
        dataset, files, name, is_crop=True, labels=[SlotLabel(state, WHOLE_FRAME, where=name)]
    )


def _state_of(name: str) -> bool | None:
    """By the nearest folder named for a state. A 0 or 1 may be a camera, so words come first."""
    nearest_first = (parent.name for parent in PurePosixPath(name).parents)
    for folder in sorted(nearest_first, key=str.isdecimal):
        with suppress(BadInput):
            if (state := parse_state(folder)) is not None:
                return state
    return None
