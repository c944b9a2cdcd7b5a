"""Merges one person's changes to a drawing into what others have saved meanwhile."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from occupancy.models import SlotKind
from occupancy.vision.errors import BadInput
from occupancy.vision.layout import MAX_NAME_LENGTH, MAX_SLOTS, SlotName
from occupancy.vision.masks import MAX_MASKS
from occupancy.vision.outlines import MAX_CORNERS, overlap

# A long list stops at its first fault, since a million faults would take gigabytes to describe.
Corner = Annotated[list[FiniteFloat], Field(min_length=2, max_length=2)]
Corners = Annotated[list[Corner], Field(min_length=3, max_length=MAX_CORNERS, fail_fast=True)]
Key = Annotated[int, Field(gt=0, lt=2**63)]
OnConflict = Literal["refuse", "mine", "theirs"]

_SAME_SLOT_OVERLAP = 0.5
_CONFLICTS_NAMED = 5
_SLOT_FIELDS = {"id": "name", "kind": "kind", "level": "level", "polygon": "outline"}


class DrawnSlot(BaseModel):
    key: Key | None = Field(default=None, description="None for a new slot.")
    id: SlotName
    kind: SlotKind = SlotKind.STANDARD
    level: Key | None = None
    polygon: Corners | None = Field(description="None when this viewpoint does not see it.")


class Drawing(BaseModel):
    slots: list[DrawnSlot] = Field(default=[], fail_fast=True)
    area: Corners | None = None
    no_parking: list[Corners] = Field(default=[], max_length=MAX_SLOTS)
    masks: list[Corners] = Field(default=[], max_length=MAX_MASKS)


class DrawingEdit(BaseModel):
    base: Drawing = Field(description="As loaded. Slots that did not change may be left out.")
    draft: Drawing = Field(description="The same, as it should become.")
    on_conflict: OnConflict = "refuse"


class EditConflict(Exception):
    def __init__(self, conflicts: list[str]) -> None:
        more = len(conflicts) - _CONFLICTS_NAMED
        named = "; ".join(conflicts[:_CONFLICTS_NAMED]) + (f"; and {more} more" * (more > 0))
        super().__init__(f"Someone else has also changed {named}. Nothing was saved.")


@dataclass
class Merge:
    on_conflict: OnConflict
    conflicts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def value[Value](self, what: str, base: Value, mine: Value, theirs: Value) -> Value:
        if mine == base:
            return theirs
        if theirs in (base, mine):
            return mine
        self.conflicts.append(what)
        return mine if self.on_conflict == "mine" else theirs

    def check(self) -> None:
        if self.conflicts and self.on_conflict == "refuse":
            raise EditConflict(self.conflicts)

    def drawing(self, base: Drawing, draft: Drawing, current: Drawing) -> Drawing:
        """All of `current`'s slots, changed or not, and then the new ones."""
        slots = self._changed_slots(base, draft, current)
        return Drawing.model_construct(
            slots=slots + [slot for slot in draft.slots if slot.key is None and slot.polygon],
            area=self.value("the lot's area", base.area, draft.area, current.area),
            no_parking=_merged_set(base.no_parking, draft.no_parking, current.no_parking),
            masks=_merged_set(base.masks, draft.masks, current.masks),
        )

    def with_unique_names(self, slots: list[DrawnSlot]) -> list[DrawnSlot]:
        """Two people may each give a new slot the same name. Both slots are kept."""
        known, new = ([s for s in slots if (s.key is None) == is_new] for is_new in (False, True))
        for group in known, new:
            for name, uses in Counter(slot.id for slot in group).most_common(1):
                if uses > 1:
                    raise BadInput(f"{uses} slots would be named {name!r}; rename one")
        by_name, taken = {slot.id: slot for slot in known}, {slot.id for slot in slots}
        for slot in new:
            if not (namesake := by_name.get(slot.id)):
                known.append(slot)
            elif not _is_in_same_place(slot, namesake):
                names = (f"{slot.id[: MAX_NAME_LENGTH - 7]} ({number})" for number in count(2))
                taken.add(name := next(name for name in names if name not in taken))
                self.notes.append(f"The lot already has a slot {slot.id}, so yours is now {name}.")
                known.append(slot.model_copy(update={"id": name}))
        return known

    def _changed_slots(self, base: Drawing, draft: Drawing, current: Drawing) -> list[DrawnSlot]:
        loaded, slots = ({slot.key: slot for slot in each.slots} for each in (base, current))
        for mine in draft.slots:
            if mine.key is None:
                continue
            if not (before := loaded.get(mine.key)):
                raise BadInput(f"slot {mine.id!r} has a key, so it must be in the base too")
            if theirs := slots.get(mine.key):
                versions = [dict(version) for version in (before, mine, theirs)]
                merged = {
                    name: self.value(f"the {what} of {before.id}", *(v[name] for v in versions))
                    for name, what in _SLOT_FIELDS.items()
                }
                slots[mine.key] = theirs.model_copy(update=merged)
            elif mine.polygon and self.value(f"{before.id}, now removed", before, mine, None):
                slots[mine.key] = mine
        return list(slots.values())


def _by_corners(zones: list[Corners]) -> dict[tuple[tuple[float, ...], ...], Corners]:
    return {tuple(map(tuple, zone)): zone for zone in zones}


def _merged_set(base: list[Corners], mine: list[Corners], theirs: list[Corners]) -> list[Corners]:
    """When two people reshape one zone, both versions stay."""
    before, after, current = map(_by_corners, (base, mine, theirs))
    kept = {key: zone for key, zone in current.items() if key in after or key not in before}
    return list((kept | {key: after[key] for key in after if key not in before}).values())


def _is_in_same_place(first: DrawnSlot, second: DrawnSlot) -> bool:
    outlines = [np.array(slot.polygon) for slot in (first, second) if slot.polygon]
    return len(outlines) == 2 and overlap(*outlines) > _SAME_SLOT_OVERLAP
