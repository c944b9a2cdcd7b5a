"""Keeps frames worth labelling: one now and then, and the pairs around state changes."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.cache import cache
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet, Sum

from occupancy.models import Lot, Viewpoint
from occupancy.pipeline.analysis import AnalysedFrame
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.masking import with_current_masks
from occupancy.pipeline.states import locked_lot
from occupancy.vision.arrays import Array
from occupancy.vision.reading import state_of
from training.labels.store import NewFiles, digest_of, new_files
from training.models import CollectionSettings, Label, Origin, Source, TrainingFrame

_PERIOD = timedelta(minutes=30)
# Every change of a busy lot would fill its budget within hours, all in the same light.
_BETWEEN_PAIRS = timedelta(minutes=10)
_REMEMBERED_S = 2 * 3600


@dataclass(frozen=True)
class _Sighting:
    received: ReceivedFrame
    readings: list[float | None]
    signatures: Array


class _Plan(NamedTuple):
    periodic_at: datetime
    pair_at: datetime
    """A change before this is not kept."""
    remembered_at: datetime | None = None
    turn: int = 0


def collect(analysed: AnalysedFrame) -> None:
    """A frame observer."""
    viewpoint, signatures = analysed.viewpoint, analysed.reading.signatures
    if signatures is None:
        return
    now = _Sighting(analysed.received, analysed.reading.known(), signatures)
    at, prefix = analysed.received.received_at, _memory_prefix(viewpoint)
    plan = (before := cache.get(prefix)) or _Plan(at, at)
    entries: dict[str, object] = {}
    # Gaps are uneven, or cameras that started together would store frames together for ever.
    if at >= plan.periodic_at:
        _keep(analysed, now, Origin.PERIODIC, range(len(analysed.slots)))
        plan = plan._replace(periodic_at=at + _PERIOD * random.uniform(0.75, 1.25))
    if at >= plan.pair_at and _keep_pair(analysed, now):
        plan = plan._replace(pair_at=at + _BETWEEN_PAIRS * random.uniform(1, 2))
    # Two frames a debouncing time apart, so that one of them predates any change.
    debounce = timedelta(seconds=viewpoint.camera.lot.debounce_s)
    is_wanted = at >= plan.pair_at - 2 * debounce - viewpoint.camera.reading_lifetime
    if is_wanted and (not plan.remembered_at or abs(at - plan.remembered_at) > debounce):
        entries[f"{prefix}:{plan.turn}"] = now
        plan = plan._replace(remembered_at=at, turn=1 - plan.turn)
    if plan != before:
        cache.set_many(entries | {prefix: plan}, _REMEMBERED_S)


def _keep_pair(analysed: AnalysedFrame, now: _Sighting) -> bool:
    """Whether a car has come or gone."""
    flips = {
        analysed.slots.index(change.slot): change.before
        for change in analysed.changes
        if {change.before, change.after} == {"free", "occupied"}
    }
    if not flips:
        return False
    _keep(analysed, now, Origin.AFTER_CHANGE, flips)
    for sighting in _remembered(analysed.viewpoint):
        before = [i for i, state in flips.items() if state_of(sighting.readings[i]) == state]
        _keep(analysed, sighting, Origin.BEFORE_CHANGE, before)
        flips = {index: state for index, state in flips.items() if index not in before}
    return True


def _remembered(viewpoint: Viewpoint) -> list[_Sighting]:
    """Newest first."""
    kept = cache.get_many([f"{_memory_prefix(viewpoint)}:{turn}" for turn in (0, 1)]).values()
    return sorted(kept, key=lambda sighting: sighting.received.received_at, reverse=True)


def forget_remembered(viewpoint: Viewpoint) -> None:
    """Those of earlier revisions too, which stay in the cache until they expire."""
    prefixes = [f"collecting:{viewpoint.pk}:{each}" for each in range(viewpoint.revision + 1)]
    cache.delete_many([f"{prefix}{part}" for prefix in prefixes for part in ("", ":0", ":1")])


def _memory_prefix(viewpoint: Viewpoint) -> str:
    return f"collecting:{viewpoint.pk}:{viewpoint.revision}"


def _keep(
    analysed: AnalysedFrame, sighting: _Sighting, origin: Origin, indices: Iterable[int]
) -> None:
    """Stores the frame, with the model's labels for the slot views at `indices`."""
    if not (readings := {i: p for i in indices if (p := sighting.readings[i]) is not None}):
        return
    # A remembered frame may be older than a mask.
    received = with_current_masks(analysed.viewpoint, sighting.received)
    data = received.frame.data
    with new_files() as files, locked_lot(analysed.viewpoint.camera.lot_id) as lot:
        is_stored = lot.training_frames.filter(digest=digest_of(data)).exists()
        if not (is_stored or make_room(lot, len(data))):
            return
        frame = frame_of(files, lot, analysed.viewpoint, received, origin)
        labelled = set(frame.labels.values_list("slot", flat=True))
        Label.objects.bulk_create(
            Label(
                frame=frame,
                slot_id=analysed.slots[index],
                outline=analysed.outlines.polygons[index].tolist(),
                occupied=p_occupied >= 0.5,
                source=Source.MODEL,
                p_occupied=p_occupied,
                signature=sighting.signatures[index].tobytes(),
            )
            for index, p_occupied in readings.items()
            if analysed.slots[index] not in labelled
        )


def frame_of(
    files: NewFiles, lot: Lot, viewpoint: Viewpoint, received: ReceivedFrame, origin: Origin
) -> TrainingFrame:
    """The lot's copy of a received frame, stored now if it has none. Lock the lot first."""
    data = received.frame.data
    if not (frame := lot.training_frames.filter(digest=digest_of(data)).first()):
        suffix = received.frame.media_type.removeprefix("image/").replace("jpeg", "jpg")
        frame = files.frame(
            lot,
            data,
            viewpoint=viewpoint,
            camera_name=viewpoint.camera.name,
            name=f"{received.received_at:%Y-%m-%d_%H_%M_%S}.{suffix}",
            taken_at=received.received_at,
            origin=origin,
        )
        frame.save()
    return frame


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
        erase_frame(oldest)
    return excess <= 0


def erase_frame(frame: TrainingFrame) -> None:
    frame.delete()
    transaction.on_commit(lambda: default_storage.delete(frame.storage_key))
