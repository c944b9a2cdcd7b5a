"""Deletes what is older than each lot's retention periods, a little at a time."""

import logging
import time
from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import QuerySet

from occupancy.history.rollups import discard_events_before
from occupancy.models import AuditSample, Invitation, Lot, Retention
from occupancy.notices.outbox import discard_deliveries_before
from occupancy.pipeline.states import locked_lot
from training.labels.collection import unlabelled_frames
from training.labels.discarding import BATCH, delete_files, discard_alert_pictures, discard_frames
from training.models import DiscardedFile

logger = logging.getLogger(__name__)

_VISIT_EVERY = timedelta(hours=1)
_DELIVERIES_KEPT = timedelta(days=30)
# So that an admin cannot clear the record of their own changes by shortening a period.
_LEAST_ACTIVITY_DAYS = 365
_LOTS_A_CALL = 500
# Other chores wait meanwhile.
_ROWS_FOR_S, _FILES_FOR_S = 2.0, 2.0


def enforce_retention(now: datetime) -> None:
    """A scheduler's chore. Each lot is claimed by a conditional update, so two may run."""
    new = Lot.objects.filter(retention=None).values_list("pk", flat=True)[:_LOTS_A_CALL]
    Retention.objects.bulk_create(
        [Retention(lot_id=key, due_at=now) for key in new], ignore_conflicts=True
    )
    _visit_due_lots(now)
    _delete_some(Session.objects.filter(expire_date__lt=now))
    _delete_some(Invitation.objects.filter(expires_at__lt=now))
    discard_deliveries_before(now - _DELIVERIES_KEPT)
    delete_files(DiscardedFile.objects.all(), _FILES_FOR_S)


def _visit_due_lots(now: datetime) -> None:
    deadline, due = time.monotonic() + _ROWS_FOR_S, Retention.objects.filter(due_at__lte=now)
    for key in list(due.order_by("due_at").values_list("pk", flat=True)[:_LOTS_A_CALL]):
        if not due.filter(pk=key).update(due_at=now + _VISIT_EVERY):
            continue
        try:
            while (has_more := _trim(key, now)) and time.monotonic() < deadline:
                pass
        except Exception:  # One lot's trouble must not keep the others' pictures.
            logger.exception("Enforcing the retention of lot %s failed", key)
            continue
        if has_more:
            Retention.objects.filter(pk=key).update(due_at=now)
        if time.monotonic() > deadline:
            return


def _trim(lot_id: int, now: datetime) -> bool:
    """One batch of each kind. Whether more may remain."""
    has_more = False
    # The lock also keeps a frame from being labelled as it goes.
    with locked_lot(lot_id) as lot:
        periods = Retention.of(lot)
        if days := periods.frames_days:
            old = unlabelled_frames(lot).filter(taken_at__lt=now - timedelta(days))
            has_more |= discard_frames(lot, old)
        if days := periods.evidence_days:
            has_more |= _trim_evidence(lot, now - timedelta(days))
        if days := periods.events_days:
            has_more |= _trim_records(lot, now - timedelta(days))
            before = now - timedelta(max(days, _LEAST_ACTIVITY_DAYS))
            has_more |= _delete_some(lot.activity.filter(at__lt=before))
    if periods.events_days and not has_more:
        return discard_events_before(lot, now - timedelta(periods.events_days)) > 0
    return has_more


def _trim_evidence(lot: Lot, before: datetime) -> bool:
    samples = AuditSample.objects.filter(audit__lot=lot, taken_at__lt=before)
    samples.filter(jpeg__isnull=False).update(jpeg=None)
    return discard_alert_pictures(lot, lot.alerts.filter(opened_at__lt=before))


def _trim_records(lot: Lot, before: datetime) -> bool:
    lot.audits.filter(ends_at__lt=before).delete()
    closed = lot.alerts.filter(opened_at__lt=before, closed_at__lt=before)
    return discard_alert_pictures(lot, closed) or _delete_some(closed)


def _delete_some(rows: QuerySet[Any]) -> bool:
    """One batch. Whether more may remain."""
    if keys := list(rows.values_list("pk", flat=True)[:BATCH]):
        rows.filter(pk__in=keys).delete()
    return len(keys) == BATCH
