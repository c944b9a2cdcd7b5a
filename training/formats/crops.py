"""Pictures of single slots, sorted into folders named for their state."""

from collections import defaultdict
from pathlib import PurePosixPath

from occupancy.vision.outlines import WHOLE_FRAME
from training.formats.dataset import Dataset, Problem, SlotLabel
from training.formats.files import Files
from training.formats.shapes import add_frame
from training.formats.words import state_named, yes_or_no

NAME = "folders of crops"


def label_files(files: Files) -> list[str]:
    """One name stands for all the folders, since a number's meaning depends on the others."""
    return [NAME] if any(state is not None for state in _folder_states(files).values()) else []


def read(files: Files, name: str, dataset: Dataset) -> None:
    states = _folder_states(files)
    for image in files.images:
        if (state := states[image.rpartition("/")[0]]) is None:
            dataset.problems.append(Problem(image, "it is in no folder named free or occupied"))
        else:
            label = SlotLabel(state, WHOLE_FRAME, where=image)
            add_frame(dataset, files, image).labels.append(label)


def _folder_states(files: Files) -> dict[str, bool | None]:
    """By the nearest name of a state, or else by a pair such as 0 and 1, but no series."""
    paths = {name: PurePosixPath(name) for name in {i.rpartition("/")[0] for i in files.images}}
    answers_in = defaultdict(set)
    for folder in {above for path in paths.values() for above in (path, *path.parents)}:
        if (answer := yes_or_no(folder.name)) is not None or folder.name.isdecimal():
            answers_in[folder.parent].add(answer)

    def state_of(path: PurePosixPath) -> bool | None:
        folders = (path, *path.parents)
        states = [state_named(folder.name) for folder in folders] + [
            yes_or_no(folder.name)
            for folder in folders
            if answers_in[folder.parent] == {True, False}
        ]
        return next((state for state in states if state is not None), None)

    return {name: state_of(path) for name, path in paths.items()}
