"""Ties labels to a camera's slots, by name or else by geometry."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import Outlines, bounding_outline, overlap
from training.formats.dataset import Dataset, LabelledFrame, Problem, SlotLabel
from training.formats.words import folded

_SAME_SLOT_OVERLAP = 0.5


class SlotMatcher:
    """Knows one viewpoint's outlines by slot name."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self._outlines = outlines
        self._names = list(outlines)
        self._centres = Outlines(list(outlines.values())).bounds.mean(axis=1)
        self._by_spelling = defaultdict(list)
        for name in outlines:
            self._by_spelling[_loosely(name)].append(name)
        self._found: dict[bytes, str] = {}

    def match(self, label: SlotLabel) -> SlotLabel:
        """The label with an outline, and with the slot's own name, or none where no slot fits."""
        spelt = (
            [label.slot]
            if label.slot in self._outlines
            else self._by_spelling.get(_loosely(label.slot), [])
        )
        if label.outline is None:
            if len(spelt) > 1:
                raise BadInput(f"{label.slot!r} could be slot {spelt[0]!r} or {spelt[1]!r}")
            if not spelt:
                raise BadInput(f"the camera has no slot {label.slot!r}")
            return replace(label, slot=spelt[0], outline=self._outlines[spelt[0]])
        # Another camera's "1" is not this one's, so a name counts only where the outlines meet.
        if len(spelt) == 1 and overlap(label.outline, self._outlines[spelt[0]]) > 0.1:
            return replace(label, slot=spelt[0])
        if (key := label.outline.tobytes()) not in self._found:
            self._found[key] = self._by_geometry(label.outline)
        return replace(label, slot=self._found[key])

    def _by_geometry(self, outline: Outline) -> str:
        box = bounding_outline(outline)
        is_box = overlap(outline, box) > 0.98
        scores = {"": _SAME_SLOT_OVERLAP}
        for index in np.argsort(np.hypot(*(self._centres - box.mean(axis=0)).T))[:3]:
            own = self._outlines[self._names[index]]
            scores[self._names[index]] = overlap(outline, bounding_outline(own) if is_box else own)
        return max(scores, key=scores.__getitem__)


def match_frame(dataset: Dataset, frame: LabelledFrame, matcher: SlotMatcher) -> list[SlotLabel]:
    """The frame's labels that give a state, each once. The rest become the dataset's problems."""
    by_outline: dict[bytes, list[SlotLabel]] = defaultdict(list)
    for label in frame.labels:
        with dataset.row(label.where):
            matched = replace(label, slot="") if frame.is_crop else matcher.match(label)
            if matched.occupied is not None and matched.outline is not None:
                by_outline[matched.outline.tobytes()].append(matched)
    agreed = []
    for first, *others in by_outline.values():
        if rival := next((other for other in others if other.occupied != first.occupied), None):
            dataset.problems.append(Problem(rival.where, f"it contradicts {first.where}"))
        else:
            agreed.append(first)
    return agreed


def _loosely(name: str) -> str:
    """Spreadsheets drop leading zeros and add decimals, and people change case."""
    if re.fullmatch(r"\d{1,15}([.,]0+)?|\d([.,]\d+)?e\+0\d", plain := folded(name)):
        return str(float(plain.replace(",", ".")))
    return plain
