"""Loads and saves all that is drawn over a viewpoint's frame."""

from collections.abc import Callable

from django.db.models import CharField, Value
from django.db.models.functions import Cast, Concat

from occupancy import editing
from occupancy.editor.merging import Drawing, DrawingEdit, DrawnSlot, Merge
from occupancy.models import Lot, Slot, SlotKind, SlotView, Viewpoint
from occupancy.pipeline.masking import set_masks
from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput, about
from occupancy.vision.layout import MAX_SLOTS
from occupancy.vision.masks import MAX_MASKS
from occupancy.vision.outline_repair import checked_zone, repaired_slot


def drawing_of(viewpoint: Viewpoint) -> Drawing:
    """It lists all of the lot's slots, so that any of them can be given an outline here."""
    outlines = dict(viewpoint.slot_views.values_list("slot", "outline"))
    slots = Slot.objects.in_use().filter(lot=viewpoint.camera.lot_id)
    return Drawing.model_construct(
        slots=[
            DrawnSlot.model_construct(
                key=key, id=name, kind=SlotKind(kind), level=level, polygon=outlines.get(key)
            )
            for key, name, kind, level in slots.values_list("pk", "name", "kind", "level")
        ],
        area=viewpoint.ground.get("area"),
        no_parking=viewpoint.ground.get("no_parking", []),
        masks=viewpoint.masks,
    )


def save_drawing(viewpoint: Viewpoint, edit: DrawingEdit) -> list[str]:
    """Gives notes on whatever was stored other than as drawn."""
    merge = Merge(edit.on_conflict)
    _check_changed_outlines(edit, merge.notes)
    with editing.editing(viewpoint.camera.lot_id) as lot:
        viewpoint.refresh_from_db()
        current = drawing_of(viewpoint)
        merged = merge.drawing(edit.base, edit.draft, current)
        merge.check()
        gone = _seen_nowhere(viewpoint, current, merged)
        slots = merge.with_unique_names([slot for slot in merged.slots if slot.key not in gone])
        if sum(bool(slot.polygon) for slot in slots) > MAX_SLOTS or len(merged.masks) > MAX_MASKS:
            raise BadInput(f"a viewpoint has at most {MAX_SLOTS:,} slots and {MAX_MASKS} masks")
        editing.archive_slots(Slot.objects.filter(pk__in=gone))
        keys = _store_slots(lot, slots, current)
        zones = {"area": merged.area, "no_parking": merged.no_parking}
        editing.replace_views(
            viewpoint,
            {key: slot.polygon for key, slot in zip(keys, slots, strict=True) if slot.polygon},
            {name: value for name, value in (viewpoint.ground | zones).items() if value},
        )
        set_masks(viewpoint, merged.masks)
    return merge.notes


def _check_changed_outlines(edit: DrawingEdit, notes: list[str]) -> None:
    base, draft = edit.base, edit.draft
    if len(draft.slots) > 2 * MAX_SLOTS:
        raise BadInput(f"a viewpoint has at most {MAX_SLOTS:,} slots")
    loaded = {slot.key: slot.polygon for slot in base.slots if slot.key}
    for slot in draft.slots:
        if slot.polygon and slot.polygon != loaded.get(slot.key or 0):
            drawn = slot.polygon
            slot.polygon = _checked(f"slot {slot.id}", repaired_slot, drawn)
            notes += [f"The outline of {slot.id} was repaired."] * (slot.polygon != drawn)
    if draft.area and draft.area != base.area:
        draft.area = _checked("the lot's area", checked_zone, draft.area)
    for name, zones, before in (
        ("no-parking zone", draft.no_parking, base.no_parking),
        ("mask", draft.masks, base.masks),
    ):
        for index, zone in enumerate(zones):
            if zone not in before:
                zones[index] = _checked(f"{name} {index + 1}", checked_zone, zone)


def _checked(
    name: str, check: Callable[[list[list[float]]], Outline], corners: list[list[float]]
) -> list[list[float]]:
    with about(name):
        return check(corners).tolist()


def _seen_nowhere(viewpoint: Viewpoint, current: Drawing, merged: Drawing) -> set[int]:
    """Slots that lose their last outline would otherwise count as unknown for ever."""
    before, after = ({s.key for s in d.slots if s.key and s.polygon} for d in (current, merged))
    elsewhere = SlotView.objects.filter(slot__in=before - after).exclude(viewpoint=viewpoint)
    return before - after - set(elsewhere.values_list("slot", flat=True))


def _store_slots(lot: Lot, slots: list[DrawnSlot], current: Drawing) -> list[int]:
    first_level, levels = lot.first_level().pk, set(lot.levels.values_list("pk", flat=True))
    rows = [
        Slot(pk=slot.key, lot=lot, name=slot.id, kind=slot.kind, level_id=slot.level or first_level)
        for slot in slots
    ]
    if strays := [row.name for row in rows if row.level_id not in levels]:
        raise BadInput(f"slot {strays[0]}: the lot has no such level")
    stored = {slot.key: (slot.id, slot.kind, slot.level) for slot in current.slots}
    changed = [r for r in rows if r.pk and stored.get(r.pk) != (r.name, r.kind, r.level_id)]
    # Names are unique even within a statement, so slots that swap them need one that nobody has.
    spare_name = Concat(Value("\t"), Cast("pk", CharField()))
    if lot.slots.filter(pk__in=[row.pk for row in changed]).update(name=spare_name) < len(changed):
        raise BadInput("a slot's key is not one of this lot's")
    editing.update_slots(changed, "name", "kind", "level", "archived_at")
    Slot.objects.bulk_create(row for row in rows if row.pk is None)
    return [row.pk for row in rows]
