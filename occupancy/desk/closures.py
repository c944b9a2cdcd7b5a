"""Closes slots, and opens them again when their time is up."""

from datetime import datetime

from django.db.models import QuerySet

from occupancy.models import Cause, Lot, Slot
from occupancy.pipeline.states import announce, locked_lot, settle


def close_slots(lot_id: int, slots: QuerySet[Slot], until: datetime | None, now: datetime) -> None:
    with locked_lot(lot_id) as lot:
        _change(lot, slots, now, is_closed=True, closed_until=until)


def reopen_slots(lot_id: int, slots: QuerySet[Slot], now: datetime) -> None:
    with locked_lot(lot_id) as lot:
        _change(lot, slots, now, is_closed=False, closed_until=None)


def reopen_due_slots(now: datetime) -> None:
    """A scheduler's duty."""
    due = Slot.objects.in_use().filter(closed_until__lte=now)
    for lot_id in set(due.order_by().values_list("lot", flat=True)):
        reopen_slots(lot_id, due.filter(lot=lot_id), now)


def _change(lot: Lot, slots: QuerySet[Slot], now: datetime, **fields: object) -> None:
    # By key, since the change may take them out of the query.
    chosen = Slot.objects.filter(pk__in=list(slots.values_list("pk", flat=True)))
    chosen.update(**fields)
    announce(lot, settle(lot, chosen, now, Cause.EDIT))
