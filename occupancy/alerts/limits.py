"""The scheduler's check of time limits, fullness and outages."""

import logging
from datetime import datetime, timedelta

from django.db.models import F, Q, QuerySet

from occupancy.alerts.fullness import check_fullness
from occupancy.alerts.outages import check_outages
from occupancy.alerts.overstays import check_overstays
from occupancy.availability import live_slots
from occupancy.models import Limits, Lot, SlotView
from occupancy.pipeline.states import locked_lot

logger = logging.getLogger(__name__)

_LOTS_AT_ONCE = 300
_LONGEST_REST = timedelta(hours=1)


def check_limits(now: datetime) -> None:
    """Looks only at lots where a state has changed or a time has come."""
    check_outages(now)
    for key in list(_due(now).order_by("checked_at").values_list("pk", flat=True)[:_LOTS_AT_ONCE]):
        try:
            with locked_lot(key) as lot:
                if limits := _due(now).filter(pk=key).first():
                    check_lot(lot, limits, now)
        except Exception:
            logger.exception("The limits of lot %d were not checked", key)


def check_lot(lot: Lot, limits: Limits, now: datetime) -> None:
    """Call it with the lot locked."""
    views = SlotView.objects.filter(slot__lot=lot, viewpoint__camera__is_enabled=True)
    watched = set(views.values_list("slot", flat=True))
    slots = [slot for slot in live_slots(lot.pk, now) if slot.key in watched]
    wishes = [
        *check_overstays(lot, limits.time_limits, slots, now),
        *check_fullness(lot, limits, slots, now),
    ]
    limits.due_at = min([now + _LONGEST_REST, *wishes])
    limits.checked_seq, limits.checked_at = lot.seq, now
    limits.save()


def _due(now: datetime) -> QuerySet[Limits]:
    # Of two schedulers, the one with the earlier time must not undo the other's work.
    is_due = Q(due_at__lte=now) | ~Q(checked_seq=F("lot__seq"))
    return Limits.objects.filter(is_due, checked_at__lte=now)
