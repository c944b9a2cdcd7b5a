"""Changes to a lot's slots and layouts, with the states and messages that follow from them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, QuerySet
from django.utils import timezone

from occupancy.alerts import inbox
from occupancy.live import messages
from occupancy.models import (
    Camera,
    Cause,
    Correction,
    Level,
    Lot,
    Slot,
    SlotView,
    State,
    StateChange,
    Viewpoint,
)
from occupancy.pipeline.states import locked_lot, settle
from occupancy.storage import delete_folder
from occupancy.vehicles import pacing
from occupancy.vision.layout import Layout


@contextmanager
def editing(lot_id: int, **touched: object) -> Iterator[Lot]:
    """Edit within this: states are settled afterwards, and watchers get a new snapshot.

    `touched` filters the slots whose states the edit can change, if that is not all of them.
    """
    with locked_lot(lot_id) as lot:
        yield lot
        inbox.close_unwatched(lot, timezone.now())
        settle(lot, Slot.objects.in_use().filter(lot=lot, **touched), timezone.now(), Cause.EDIT)
        messages.send_reshaped(lot)


def add_camera(lot: Lot, **fields: object) -> Camera:
    camera = Camera.objects.create(lot=lot, **fields)
    camera.viewpoints.create()
    return camera


def layout_of(viewpoint: Viewpoint) -> dict[str, object]:
    views = viewpoint.slot_views.values_list("slot__name", "outline")
    return {
        "slots": [{"id": name, "polygon": outline} for name, outline in views],
        **viewpoint.ground,
    }


def apply_layout(viewpoint: Viewpoint, layout: Layout, level: Level | None = None) -> None:
    """Replaces the viewpoint's slot views. Slots match by name, and new names join `level`."""
    with editing(viewpoint.camera.lot_id) as lot:
        in_use = Slot.objects.in_use().filter(lot=lot).values_list("name", "pk")
        keys, level = dict(in_use), level or lot.first_level()
        new = [Slot(lot=lot, level=level, name=s.id) for s in layout.slots if s.id not in keys]
        keys |= {slot.name: slot.pk for slot in Slot.objects.bulk_create(new)}
        outlines = {keys[slot.id]: slot.polygon for slot in layout.slots}
        replace_views(
            viewpoint, outlines, layout.model_dump(exclude={"slots"}, exclude_defaults=True)
        )


def replace_views(
    viewpoint: Viewpoint, outlines: dict[int, list[list[float]]], ground: dict[str, object]
) -> None:
    """`outlines` are by slot key. Call it while `editing`."""
    before = dict(viewpoint.slot_views.values_list("slot", "outline"))
    viewpoint.slot_views.all().delete()
    SlotView.objects.bulk_create(
        SlotView(viewpoint=viewpoint, slot_id=key, outline=outline)
        for key, outline in outlines.items()
    )
    # A reading holds only for the outline that it was made with.
    viewpoint.refresh_from_db(fields=["readings", "revision", "frame_width"])
    unmoved = {str(key) for key, outline in outlines.items() if before.get(key) == outline}
    viewpoint.readings = {k: v for k, v in viewpoint.readings.items() if k in unmoved}
    viewpoint.ground = ground
    viewpoint.revision += 1
    viewpoint.save(update_fields=["readings", "ground", "revision"])
    if viewpoint.frame_width:
        pacing.reconsider(viewpoint.pk)


def update_slots(slots: list[Slot], *fields: str) -> None:
    """Of slots that exist. `bulk_update` spends far longer building its expressions."""
    Slot.objects.bulk_create(
        slots, 500, update_conflicts=True, unique_fields=["pk"], update_fields=fields
    )


def archive_slots(slots: QuerySet[Slot]) -> None:
    """Keeps their history and labels, and frees their names. Call it while `editing`."""
    now, keys = timezone.now(), list(slots.values_list("pk", flat=True))
    Viewpoint.objects.filter(slot_views__slot__in=keys).update(revision=F("revision") + 1)
    SlotView.objects.filter(slot__in=keys).delete()
    Correction.objects.filter(slot__in=keys).delete()
    Slot.objects.filter(pk__in=keys).update(
        archived_at=now, state=State.UNKNOWN, state_since=now, corrected_to="", closed_until=None
    )
    StateChange.objects.bulk_create(
        StateChange(slot_id=key, at=now, state=State.UNKNOWN, cause=Cause.EDIT) for key in keys
    )


def forget_readings(viewpoints: QuerySet[Viewpoint]) -> None:
    viewpoints.update(readings={}, fresh_until=None, revision=F("revision") + 1)


def delete_lot(lot: Lot) -> None:
    key, folder = lot.pk, lot.storage_folder
    lot.delete()
    messages.send_access_changed(key)
    delete_folder(folder)
