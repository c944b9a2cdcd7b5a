"""Keeps frames worth labelling: one now and then, and the pairs around state changes."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.cache import cache
from django.core.files.storage import default_storage
from django.db.models import QuerySet, Sum

from occupancy.models import Lot, Viewpoint
from occupancy.pipeline.analysis import AnalysedFrame
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.masking import with_current_masks
from occupancy.pipeline.states import locked_lot
from occupancy.vision.arrays import Array
from occupancy.vision.reading import state_of
from training.labels.discarding import discard_frame
from training.labels.store import NewFiles, digest_of, new_files
from training.models import CollectionSettings, Label, Origin, Source, TrainingFrame

_PERIOD = timedelta(minutes=30)
# Every change of a busy lot would fill its budget within hours, all in the same light.
_BETWEEN_PAIRS = timedelta(minutes=10)
# The frame that waits for a change to pair it with is replaced this often.
_SAME_LIGHT = timedelta(minutes=2)
_REMEMBERED_S = 2 * 3600


@dataclass(frozen=True)
class _Sighting:
    received: ReceivedFrame
    revision: int
    readings: list[float | None]
    signatures: Array


class _Plan(NamedTuple):
    periodic_at: datetime
    pair_at: datetime
    """A change before this is not kept."""
    remembered_at: datetime | None = None


def collect(analysed: AnalysedFrame) -> None:
    """A frame observer."""
    viewpoint, signatures = analysed.viewpoint, analysed.reading.signatures
    if signatures is None or analysed.is_late:
        return
    now = _Sighting(analysed.received, viewpoint.revision, analysed.reading.known(), signatures)
    at = analysed.received.received_at
    plan = analysed.notes.get("collecting", viewpoint.revision) or _Plan(at, at)
    # Gaps are uneven, or cameras that started together would store frames together for ever.
    if at >= plan.periodic_at:
        _keep(analysed, now, Origin.PERIODIC, range(len(analysed.slots)))
        plan = plan._replace(periodic_at=at + _PERIOD * random.uniform(0.75, 1.25))
    renewed_after = _SAME_LIGHT + 2 * timedelta(seconds=viewpoint.camera.lot.debounce_s)
    if plan.remembered_at and _keep_pair(analysed, now):
        plan = _Plan(plan.periodic_at, at + _BETWEEN_PAIRS * random.uniform(1, 2))
    elif at >= (plan.remembered_at + renewed_after if plan.remembered_at else plan.pair_at):
        cache.set(_remembered_key(viewpoint), now, _REMEMBERED_S)
        plan = plan._replace(remembered_at=at)
    analysed.notes.set("collecting", plan, viewpoint.revision)


def _keep_pair(analysed: AnalysedFrame, now: _Sighting) -> bool:
    """Whether a car has come or gone since the remembered frame."""
    flips = {
        analysed.slots.index(change.slot): change.before
        for change in analysed.changes
        if {change.before, change.after} == {"free", "occupied"}
    }
    earlier: _Sighting | None = cache.get(_remembered_key(analysed.viewpoint)) if flips else None
    if not earlier or earlier.revision != now.revision:
        return False
    if not (changed := [i for i, old in flips.items() if state_of(earlier.readings[i]) == old]):
        return False
    _keep(analysed, now, Origin.AFTER_CHANGE, changed)
    _keep(analysed, earlier, Origin.BEFORE_CHANGE, changed)
    cache.delete(_remembered_key(analysed.viewpoint))
    return True


def _remembered_key(viewpoint: Viewpoint) -> str:
    return f"before:{viewpoint.pk}"


def _keep(
    analysed: AnalysedFrame, sighting: _Sighting, origin: Origin, indices: Iterable[int]
) -> None:
    """Stores the frame, with the model's labels for the slot views at `indices`."""
    viewpoint, lot = analysed.viewpoint, analysed.viewpoint.camera.lot
    labels = [
        Label(
            slot_id=analysed.slots[index],
            outline=analysed.outlines.polygons[index].tolist(),
            occupied=p_occupied >= 0.5,
            source=Source.MODEL,
            p_occupied=p_occupied,
            signature=sighting.signatures[index].tobytes(),
        )
        for index in indices
        if (p_occupied := sighting.readings[index]) is not None
    ]
    if not (labels and CollectionSettings.of(lot).budget_mb):
        return
    # A remembered frame may be older than a mask.
    received = with_current_masks(viewpoint, sighting.received)
    with new_files() as files:
        # Other frames wait for the lock, so the file is written first.
        new = _unsaved(files, lot, viewpoint, received, origin)
        with locked_lot(lot.pk):
            frame = lot.training_frames.filter(digest=new.digest).first()
            if frame:
                labelled = set(frame.labels.values_list("slot", flat=True))
                labels = [label for label in labels if label.slot_id not in labelled]
            elif make_room(lot, new.size_bytes):
                (frame := new).save()
            if frame:
                for label in labels:
                    label.frame = frame
                Label.objects.bulk_create(labels)
    if not frame or frame.storage_key != new.storage_key:
        default_storage.delete(new.storage_key)


def frame_of(
    files: NewFiles, lot: Lot, viewpoint: Viewpoint, received: ReceivedFrame, origin: Origin
) -> TrainingFrame:
    """The lot's copy of a received frame, stored now if it has none. Lock the lot first."""
    if not (frame := lot.training_frames.filter(digest=digest_of(received.frame.data)).first()):
        (frame := _unsaved(files, lot, viewpoint, received, origin)).save()
    return frame


def _unsaved(
    files: NewFiles, lot: Lot, viewpoint: Viewpoint, received: ReceivedFrame, origin: Origin
) -> TrainingFrame:
    suffix = received.frame.media_type.removeprefix("image/").replace("jpeg", "jpg")
    return files.frame(
        lot,
        received.frame.data,
        viewpoint=viewpoint,
        camera_name=viewpoint.camera.name,
        name=f"{received.received_at.astimezone(lot.zone):%Y-%m-%d_%H_%M_%S}.{suffix}",
        taken_at=received.received_at,
        origin=origin,
    )


def collected_frames(lot: Lot) -> QuerySet[TrainingFrame]:
    return lot.training_frames.exclude(origin=Origin.UPLOAD)


def unlabelled_frames(lot: Lot) -> QuerySet[TrainingFrame]:
    """The collected frames that carry only the model's labels."""
    return collected_frames(lot).exclude(labels__source__in=(Source.PERSON, Source.UPLOAD))


def bytes_collected(lot: Lot) -> int:
    return collected_frames(lot).aggregate(total=Sum("size_bytes"))["total"] or 0


def make_room(lot: Lot, size_bytes: int) -> bool:
    """Drops the oldest frames that no person labelled until there is room. Lock the lot first."""
    excess = bytes_collected(lot) + size_bytes - CollectionSettings.of(lot).budget_mb * 2**20
    while excess > 0 and (oldest := unlabelled_frames(lot).first()):
        excess -= oldest.size_bytes
        discard_frame(oldest)
    return excess <= 0
