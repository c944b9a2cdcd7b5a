"""Sets labelled frames aside for testing: whole days if it can, as a parked car spans frames."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

TEST_SHARE = 0.25
_MIN_SHARE, _MAX_SHARE = 0.15, 0.55


class Candidate(NamedTuple):
    key: int
    day: date | None
    labels: int
    split: str
    """Empty until a run has used the frame."""


def new_test_frames(frames: Sequence[Candidate]) -> set[int]:
    """Of frames in time order, the undecided ones to test on. The latest are preferred."""
    total = sum(frame.labels for frame in frames)
    held = sum(frame.labels for frame in frames if frame.split == "test")
    undecided = [frame for frame in reversed(frames) if not frame.split]
    trained_days = {frame.day for frame in frames if frame.split == "train"}
    tested_days = {frame.day for frame in frames if frame.split == "test"}
    days = defaultdict(list)
    for frame in undecided:
        if frame.day and frame.day not in trained_days:
            days[frame.day].append(frame)
    chosen: set[int] = set()

    def take(group: Sequence[Candidate]) -> None:
        nonlocal held
        if held + (labels := sum(frame.labels for frame in group)) <= _MAX_SHARE * total:
            chosen.update(frame.key for frame in group)
            held += labels

    for day, group in days.items():
        if held < TEST_SHARE * total or day in tested_days:
            take(group)
    if held < _MIN_SHARE * total:
        for frame in undecided:
            if held < TEST_SHARE * total and frame.key not in chosen:
                take([frame])
    return chosen
