"""Works out what importing a dataset would add or change, without storing anything."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from occupancy.models import Lot, SlotView, Viewpoint
from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.gating import signatures_of, slot_thumbnails
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import decode_for
from training.formats.dataset import Dataset, LabelledFrame, Problem, SlotLabel
from training.formats.matching import SlotMatcher, match_frame
from training.formats.words import folded
from training.labels.store import digest_of
from training.models import Label, Source

_COUNTS = ("free", "occupied", "new", "changed", "unchanged", "matched_to_slots", "without_state")
_MAX_PROBLEMS_LISTED = 200
# Outlines this close are one outline, rounded by an export.
_SAME_PLACE = 0.002
_VIEWPOINTS_TRIED, _OUTLINES_SAMPLED = 3, 16


@dataclass
class PlannedFrame:
    source: LabelledFrame
    viewpoint: Viewpoint | None
    labels: list[Label]
    """All that the frame will have: stored ones, and new ones with no key or frame yet."""
    changed: set[Label] = field(default_factory=set)


class ImportPlan:
    def __init__(self, lot: Lot, dataset: Dataset, viewpoint: Viewpoint | None) -> None:
        self.dataset = dataset
        self.frames: dict[str, PlannedFrame] = {}
        """By the picture's digest."""
        self._lot = lot
        self._tally: Counter[str] = Counter()
        self._stored = dict(lot.training_frames.values_list("digest", "pk"))
        self._slot_keys = dict(lot.slots.filter(archived_at=None).values_list("name", "pk"))
        views = SlotView.objects.filter(viewpoint__camera__lot=lot).select_related(
            "slot", "viewpoint__camera"
        )
        outlines: dict[Viewpoint, dict[str, Outline]] = defaultdict(dict)
        for view in views.filter(viewpoint=viewpoint) if viewpoint else views:
            outlines[view.viewpoint][view.slot.name] = np.array(view.outline)
        self._matchers = {
            seen_from: SlotMatcher(by_name) for seen_from, by_name in outlines.items()
        }

    def work_out(self, on_frame: Callable[[int, int], None]) -> None:
        for done, frame in enumerate(self.dataset.frames, 1):
            with self.dataset.row(frame.name):
                self._plan_frame(frame)
            on_frame(done, len(self.dataset.frames))

    def report(self) -> dict[str, Any]:
        problems = self.dataset.problems
        return {
            "format": self.dataset.format,
            "frames": len(self.frames),
            **{count: self._tally[count] for count in _COUNTS},
            "problem_count": len(problems),
            "problems": [
                {"where": p.where[:300], "message": p.message[:300]}
                for p in problems[:_MAX_PROBLEMS_LISTED]
            ],
        }

    def _plan_frame(self, frame: LabelledFrame) -> None:
        self._tally["without_state"] += sum(label.occupied is None for label in frame.labels)
        viewpoint, matcher = self._best_viewpoint(frame)
        if not (labels := match_frame(self.dataset, frame, matcher)):
            return
        data, outlines = frame.read(), Outlines([np.asarray(label.outline) for label in labels])
        _, grey = decode_for(inspect_frame(data), outlines)
        if (digest := digest_of(data)) not in self.frames:
            stored = (
                Label.objects.filter(frame=self._stored[digest]) if digest in self._stored else []
            )
            self.frames[digest] = PlannedFrame(frame, viewpoint, list(stored))
        planned = self.frames[digest]
        known = list(planned.labels)
        places = Outlines([label.outline for label in known]).bounds
        by_slot = {label.slot_id: label for label in known if label.slot_id}
        signatures = signatures_of(slot_thumbnails(grey, outlines))
        for label, place, signature in zip(labels, outlines.bounds, signatures, strict=True):
            existing = by_slot.get(self._slot_keys.get(label.slot, 0))
            if known and (same := (np.abs(places - place) < _SAME_PLACE).all(axis=(1, 2))).any():
                existing = known[same.argmax()]
            self._plan_label(planned, label, existing, signature.tobytes())

    def _plan_label(
        self, planned: PlannedFrame, label: SlotLabel, existing: Label | None, signature: bytes
    ) -> None:
        if not existing:
            outcome = "new"
            planned.labels.append(
                Label(
                    slot_id=self._slot_keys.get(label.slot),
                    outline=np.asarray(label.outline).tolist(),
                    occupied=label.occupied,
                    source=Source.UPLOAD,
                    signature=signature,
                )
            )
        elif existing.source != Source.MODEL and existing.occupied == label.occupied:
            outcome = "unchanged"
        elif not existing.pk or existing in planned.changed:
            self.dataset.problems.append(
                Problem(label.where, "a copy of this picture is labelled otherwise")
            )
            return
        elif existing.source == Source.PERSON and existing.occupied is not None:
            self.dataset.problems.append(
                Problem(label.where, "a person here labelled it otherwise; theirs stays")
            )
            return
        else:
            outcome = "new" if existing.source == Source.MODEL else "changed"
            existing.occupied, existing.source = label.occupied, Source.UPLOAD
            planned.changed.add(existing)
        self._tally.update([outcome, "occupied" if label.occupied else "free"])
        self._tally["matched_to_slots"] += bool(label.slot)

    def _best_viewpoint(self, frame: LabelledFrame) -> tuple[Viewpoint | None, SlotMatcher]:
        """The viewpoint whose slots fit most of the frame's labels, if any fits half of them."""
        named_only = any(label.outline is None for label in frame.labels)
        if named_only and len(self._matchers) != 1:
            raise BadInput(
                "these labels only name their slots, so choose the camera that took the frames"
                if self._matchers
                else "these labels only name their slots, so give the camera a layout first"
            )
        if named_only:
            return next(iter(self._matchers.items()))
        if frame.is_crop or not frame.labels:
            return None, SlotMatcher({})
        fits = {
            viewpoint: sum(bool(self._matchers[viewpoint].slot_of(label)) for label in frame.labels)
            for viewpoint in self._likeliest_viewpoints(frame)
        }
        best = max(fits, key=fits.__getitem__, default=None)
        if best and 2 * fits[best] >= len(frame.labels):
            return best, self._matchers[best]
        return None, SlotMatcher({})

    def _likeliest_viewpoints(self, frame: LabelledFrame) -> list[Viewpoint]:
        """Matching every label to every viewpoint would take minutes in a lot with many."""
        sampled = frame.labels[:: -(-len(frame.labels) // _OUTLINES_SAMPLED)]
        centres = Outlines([np.asarray(label.outline) for label in sampled]).bounds.mean(axis=1)
        nearest_first = sorted(self._matchers, key=lambda v: self._matchers[v].distance(centres))
        named = [each for each in nearest_first if folded(each.camera.name) == folded(frame.camera)]
        return named[:1] + nearest_first[:_VIEWPOINTS_TRIED]
