"""Ties labels to a camera's slots, by name or else by geometry."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from occupancy.vision.arrays import Array, Outline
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
        self._found: dict[tuple[str, bytes], str] = {}

    def match(self, label: SlotLabel) -> SlotLabel:
        """The label with an outline, and with the slot's own name, or none where no slot fits."""
        slot = self.slot_of(label)
        outline = self._outlines[slot] if label.outline is None else label.outline
        return SlotLabel(label.occupied, outline, slot, label.where)

    def slot_of(self, label: SlotLabel) -> str:
        """Worked out once, as a fixed camera's names and outlines come again in every frame."""
        key = label.slot, b"" if label.outline is None else label.outline.tobytes()
        if key not in self._found:
            self._found[key] = self._search(label.slot, label.outline)
        return self._found[key]

    def distance(self, points: Array) -> float:
        """How far the points typically lie from the middle of a slot."""
        return float(np.median(np.square(points[:, None] - self._centres).sum(axis=2).min(axis=1)))

    def _search(self, name: str, outline: Outline | None) -> str:
        spelt = [name] if name in self._outlines else self._by_spelling.get(_loosely(name), [])
        if outline is None:
            if len(spelt) > 1:
                raise BadInput(f"{name!r} could be slot {spelt[0]!r} or {spelt[1]!r}")
            if not spelt:
                raise BadInput(f"the camera has no slot {name!r}")
            return spelt[0]
        # Another camera's "1" is not this one's, so a name counts only where the outlines meet.
        if len(spelt) == 1 and overlap(outline, self._outlines[spelt[0]]) > 0.1:
            return spelt[0]
        return self._by_geometry(outline) if self._names else ""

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
    """Spreadsheets drop leading zeros and add decimals, and people change case.

    "1.000" may be one or a thousand, so it is neither.
    """
    if re.fullmatch(r"\d{1,15}([.,](?!000$)0+)?|\d([.,]\d+)?e\+0\d", plain := folded(name)):
        return str(float(plain.replace(",", ".")))
    return plain
