"""Draws a random sample of what a lot shows, and keeps a picture of each draw for review.

Every pair of a slot and a moment in the period is equally likely, and draws are independent. So
the count of errors is binomial, however many of the draws fall on one parked car.
"""

import random
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet

from occupancy.availability import LiveSlot, live_slots
from occupancy.desk.agenda import forget_agendas
from occupancy.desk.sightings import sightings_of
from occupancy.models import Audit, AuditSample, Lot, Slot, State, Viewpoint
from occupancy.pipeline.states import locked_lot
from occupancy.vision.errors import BadInput
from occupancy.vision.reading import state_of


def draw(slots: list[int], size: int, period: timedelta) -> list[tuple[int, timedelta]]:
    """Slots with times into the period. Of one moment, no slot is drawn twice."""
    if not period:
        return [(slot, period) for slot in random.sample(slots, min(size, len(slots)))]
    return [(random.choice(slots), period * random.random()) for _ in range(size)]


def start_audit(lot: Lot, size: int, period: timedelta, author: User, now: datetime) -> Audit:
    with locked_lot(lot.pk):
        watched = Slot.objects.in_use().filter(lot=lot).exclude(views=None)
        if not (slots := list(watched.values_list("pk", flat=True))):
            raise BadInput("no camera watches a slot of this lot yet")
        audit = lot.audits.create(author=author, starts_at=now, ends_at=now + period)
        AuditSample.objects.bulk_create(
            AuditSample(audit=audit, slot_id=slot, due_at=now + offset)
            for slot, offset in draw(slots, size, period)
        )
        forget_agendas(lot)
    if not period:
        _take(lot, audit.samples.select_related("slot"), now)
    return audit


def take_due_samples(viewpoint: Viewpoint, now: datetime) -> None:
    """Just after a frame of this viewpoint was read."""
    camera = viewpoint.camera
    due = AuditSample.objects.filter(slot__views__viewpoint=viewpoint, due_at__lte=now)
    # Otherwise the first frame after an outage would stand for all of it.
    due.filter(due_at__lt=now - camera.reading_lifetime).update(due_at=None)
    _take(camera.lot, due.select_related("slot"), now)
    with locked_lot(camera.lot_id) as lot:
        forget_agendas(lot)


def awaited(lot: Lot, now: datetime) -> QuerySet[AuditSample]:
    """The samples that a frame may still come for."""
    longest = max((each.reading_lifetime for each in lot.cameras.all()), default=timedelta())
    return AuditSample.objects.filter(audit__lot=lot, due_at__gte=now - longest)


def _take(lot: Lot, samples: Iterable[AuditSample], now: datetime) -> None:
    shown = {slot.key: slot for slot in live_slots([lot], now)[lot.pk]}
    for sample in samples:
        slot, taken = sample.slot, {}
        sighting = next((each for each in sightings_of(slot) if each.is_evidence(now)), None)
        if sighting and (reading := _reading_of(shown.get(slot.pk), slot)):
            taken = {
                "reading": reading,
                "jpeg": sighting.crop(),
                "camera": sighting.viewpoint.camera,
                "taken_at": sighting.received.received_at,
            }
        AuditSample.objects.filter(pk=sample.pk).exclude(due_at=None).update(due_at=None, **taken)


def _reading_of(live: LiveSlot | None, slot: Slot) -> str | None:
    """What drivers were told, unless a manager had put it right."""
    if not (live and live.evidence and live.state in (State.FREE, State.OCCUPIED)):
        return None
    if slot.corrected_to:
        return "occupied" if live.evidence.is_blocked else state_of(live.evidence.p_occupied)
    return live.state
