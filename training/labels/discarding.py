"""Removes stored pictures so that neither a crash nor a storage fault leaves one behind."""

import logging
import time
from itertools import takewhile
from math import inf

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from occupancy.models import Alert, Lot
from training.models import TrainingFrame
from training.models.labels import DiscardedFile

logger = logging.getLogger(__name__)

BATCH = 200


@transaction.atomic
def discard_frame(frame: TrainingFrame) -> None:
    frame.delete()
    discard_file(frame.lot_id, frame.storage_key)


def discard_frames(lot: Lot, frames: QuerySet[TrainingFrame]) -> bool:
    """One batch, with its labels. Whether more may remain. Call it with the lot locked."""
    keys = dict(frames.values_list("pk", "storage_key")[:BATCH])
    TrainingFrame.objects.filter(pk__in=keys).delete()
    return _doom(lot, keys)


def discard_alert_pictures(lot: Lot, alerts: QuerySet[Alert]) -> bool:
    """One batch. Whether more may remain. Call it with the lot locked."""
    keys = dict(alerts.exclude(picture_key="").values_list("pk", "picture_key")[:BATCH])
    Alert.objects.filter(pk__in=keys).update(picture_key="")
    return _doom(lot, keys)


def discard_file(lot_id: int, key: str) -> None:
    """Goes with the commit. If it cannot, the retention chore tries again."""
    doomed = DiscardedFile.objects.create(lot_id=lot_id, storage_key=key)
    transaction.on_commit(lambda: delete_files(DiscardedFile.objects.filter(pk=doomed.pk), inf))


def _doom(lot: Lot, keys: dict[int, str]) -> bool:
    DiscardedFile.objects.bulk_create(DiscardedFile(lot=lot, storage_key=k) for k in keys.values())
    return len(keys) == BATCH


def delete_files(files: QuerySet[DiscardedFile], for_s: float) -> None:
    """As many as there is time for. One that storage refuses waits for the next call."""
    deadline, last = time.monotonic() + for_s, 0
    while batch := list(files.filter(pk__gt=last).order_by("pk")[:BATCH]):
        # A frame's key comes from its content, so the same picture may have been stored again.
        again = TrainingFrame.objects.filter(
            lot__in={file.lot_id for file in batch},
            storage_key__in=[file.storage_key for file in batch],
        )
        in_use, last = set(again.values_list("storage_key", flat=True)), batch[-1].pk
        in_time = takewhile(lambda _: time.monotonic() < deadline, batch)
        gone = [f.pk for f in in_time if f.storage_key in in_use or _delete(f.storage_key)]
        DiscardedFile.objects.filter(pk__in=gone).delete()
        if not gone or time.monotonic() > deadline:
            return


def _delete(key: str) -> bool:
    try:
        default_storage.delete(key)
    except Exception as error:  # Each kind of storage has errors of its own.
        logger.warning("Could not delete %s: %r", key, error)
        return False
    return True
