"""Pairs of one slot just before and just after a car came or went, which share their background."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from training.learning.methods.slots import Slots

_VIDEO_GAP_S, _MAX_GAP_S = 5, 3600
_FLOW_PX, _STILL_PX = 48, 0.5


def before_and_after(slots: Slots) -> Slots:
    """Each pair's two slots, one after the other.

    In video, a label flips while the car is still moving, so the pair is taken from the nearest
    frames on either side in which optical flow shows the slot at rest.
    """
    pairs = []
    for numbers, seconds in _series(slots.labelled()):
        series = replace(slots, numbers=numbers)
        states, gaps = series.states, np.diff(seconds)
        for change in np.flatnonzero((states[1:] != states[:-1]) & (gaps <= _MAX_GAP_S)).tolist():
            ends = [
                _at_rest(series, seconds, range(change, -1, -1)),
                _at_rest(series, seconds, range(change + 1, len(series))),
            ]
            if states[ends].tolist() == states[change : change + 2].tolist():
                pairs.append(numbers[ends])
    return replace(slots, numbers=np.array(pairs, int).ravel())


def _series(slots: Slots) -> Iterator[tuple[Array, Array]]:
    """For each named slot of each camera: its numbers in time order, and their times."""
    seen = defaultdict(list)
    for shown in slots.by_frame():
        frame = shown.frame
        for index, number in zip(shown.chosen, shown.numbers, strict=True):
            if frame.taken_at and (name := frame.labels[index].slot):
                seconds = (frame.taken_at.replace(tzinfo=None) - datetime.min).total_seconds()
                seen[frame.camera, name].append((seconds, number))
    for sightings in seen.values():
        times, numbers = zip(*sorted(sightings), strict=True)
        yield np.array(numbers), np.array(times)


def _at_rest(series: Slots, seconds: Array, outwards: range) -> int:
    for here, further in pairwise(outwards):
        is_video = abs(seconds[further] - seconds[here]) <= _VIDEO_GAP_S
        if not is_video or _is_still(series[np.array([here, further])].crops("box", _FLOW_PX)):
            return here
    return outwards[-1]


def _is_still(crops: Sequence[Image]) -> bool:
    size = _FLOW_PX, _FLOW_PX
    first, second = (cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), size) for crop in crops)
    flow: Array = np.zeros((*size, 2), np.float32)
    flow = cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 2, 11, 3, 5, 1.1, 0)
    return bool(np.linalg.norm(flow, axis=-1).mean() < _STILL_PX)
