"""Draws a random sample of what a lot shows, and keeps a picture of each draw for review.

Every pair of a slot and a moment in the period is equally likely, and draws are independent. So
the count of errors is binomial, however many of the draws fall on one parked car.
"""

import random
from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from occupancy.availability import LiveSlot, live_slots
from occupancy.desk.agenda import forget_agendas
from occupancy.desk.sightings import sightings_by_slot
from occupancy.models import Audit, AuditSample, Lot, Slot, State, Viewpoint
from occupancy.pipeline.states import locked_lot
from occupancy.vision.drawing import crop_of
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


def _take(lot: Lot, samples: QuerySet[AuditSample], now: datetime) -> None:
    shown = {slot.key: slot for slot in live_slots(lot.pk, now)}
    sightings = sightings_by_slot({sample.slot_id for sample in samples})
    taken: dict[int, dict[str, Any]] = {sample.pk: {} for sample in samples}
    by_viewpoint = defaultdict(list)
    for sample in samples:
        seen = next((each for each in sightings[sample.slot_id] if each.is_evidence(now)), None)
        if seen and (reading := _reading_of(shown.get(sample.slot_id), sample.slot)):
            by_viewpoint[seen.viewpoint].append((sample.pk, reading, seen))
    for viewpoint, group in by_viewpoint.items():
        received = group[0][2].received
        pixels = received.frame.decode()
        for key, reading, seen in group:
            taken[key] = {
                "reading": reading,
                "jpeg": crop_of(pixels, np.array(seen.outline)),
                "camera": viewpoint.camera,
                "taken_at": received.received_at,
            }
    with transaction.atomic():
        for key, fields in taken.items():
            AuditSample.objects.filter(pk=key).exclude(due_at=None).update(due_at=None, **fields)


def _reading_of(live: LiveSlot | None, slot: Slot) -> str | None:
    """What drivers were told, unless a manager had put it right."""
    if not (live and live.evidence and live.state in (State.FREE, State.OCCUPIED)):
        return None
    if slot.corrected_to:
        return "occupied" if live.evidence.is_blocked else state_of(live.evidence.p_occupied)
    return live.state
