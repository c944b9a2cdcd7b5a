"""Between stored frames and labels, and the dataset type that formats and learning use."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from functools import cache
from typing import Any

import numpy as np
import orjson
from django.contrib.auth.models import User
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from occupancy.models import Lot
from training.formats.dataset import LabelledFrame, SlotLabel
from training.models import Label, Origin, Source, TrainingFrame

_KEYS_A_QUERY = 900


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class NewFiles:
    """Storage has no transactions, so files are written first and removed if their rows are not."""

    def __init__(self) -> None:
        self.keys: list[str] = []

    def save(self, key: str, content: bytes | File[Any]) -> str:
        file = ContentFile(content) if isinstance(content, bytes) else content
        self.keys.append(default_storage.save(key, file))
        return self.keys[-1]

    def frame(self, lot: Lot, data: bytes, **fields: Any) -> TrainingFrame:
        """Stores the picture, and gives its row unsaved."""
        digest = digest_of(data)
        key = self.save(f"{lot.storage_folder}/frames/{digest[:2]}/{digest}", data)
        return TrainingFrame(
            lot=lot, digest=digest, storage_key=key, size_bytes=len(data), **fields
        )


@contextmanager
def new_files() -> Iterator[NewFiles]:
    files = NewFiles()
    try:
        yield files
    except BaseException:
        for key in files.keys:
            default_storage.delete(key)
        raise


def relabel(among: QuerySet[Label], labels: Iterable[Label], author: User | None) -> int:
    """Stores the states and sources of those that are `among` these, and says how many were.

    `bulk_update` takes about a millisecond a label to build its query.
    """
    keys = defaultdict(list)
    for label in labels:
        keys[label.occupied, label.source].append(label.pk)
    return sum(
        among.filter(pk__in=alike[at : at + _KEYS_A_QUERY]).update(
            occupied=occupied, source=source, author=None if source == Source.MODEL else author
        )
        for (occupied, source), alike in keys.items()
        for at in range(0, len(alike), _KEYS_A_QUERY)
    )


def wall_clock(taken_at: datetime, origin: str, zone: tzinfo) -> datetime:
    """A frame's local time. An upload's is stored as that already."""
    local = taken_at if origin == Origin.UPLOAD else taken_at.astimezone(zone)
    return local.replace(tzinfo=None)


def as_dataset(frames: QuerySet[TrainingFrame], labels: QuerySet[Label]) -> list[LabelledFrame]:
    """The frames that have any of `labels`. A model's label gives its outline but no state.

    Each label's `where` is its key.
    """
    by_key = {
        frame.pk: LabelledFrame(
            frame.unique_name,
            frame.read,
            camera=frame.camera_name,
            taken_at=frame.taken_at and wall_clock(frame.taken_at, frame.origin, frame.lot.zone),
            conditions=tuple(frame.conditions),
            split=frame.split,
            is_crop=frame.is_crop,
        )
        for frame in frames.prefetch_related("lot")
    }
    # As text, so that an outline is parsed once and not for each of its frames.
    parsed = cache(lambda text: np.array(orjson.loads(text)))
    rows = labels.filter(frame__in=frames).values_list(
        "pk", "frame", "source", "occupied", Cast("outline", TextField()), "slot__name"
    )
    for key, frame, source, occupied, outline, slot in rows:
        if frame in by_key:
            state = None if source == Source.MODEL else occupied
            by_key[frame].labels.append(SlotLabel(state, parsed(outline), slot or "", str(key)))
    return [frame for frame in by_key.values() if frame.labels]
