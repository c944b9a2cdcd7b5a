"""Between stored frames and labels, and the dataset type that formats and learning use."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from occupancy.models import Lot
from training.formats.dataset import LabelledFrame, SlotLabel
from training.models import Label, Source, TrainingFrame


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


def as_dataset(frames: QuerySet[TrainingFrame], labels: QuerySet[Label]) -> list[LabelledFrame]:
    """The frames that have any of `labels`. A model's label gives its outline but no state.

    Each label's `where` is its key.
    """
    by_key = {
        frame.pk: LabelledFrame(
            frame.unique_name,
            frame.read,
            camera=frame.camera_name,
            taken_at=frame.taken_at and frame.taken_at.replace(tzinfo=None),
            conditions=tuple(frame.conditions),
            split=frame.split,
            is_crop=frame.is_crop,
        )
        for frame in frames
    }
    columns = "pk", "frame", "source", "occupied", "outline", "slot__name"
    for key, frame, source, occupied, outline, slot in labels.filter(frame__in=frames).values_list(
        *columns
    ):
        if frame in by_key:
            state = None if source == Source.MODEL else occupied
            by_key[frame].labels.append(SlotLabel(state, np.array(outline), slot or "", str(key)))
    return [frame for frame in by_key.values() if frame.labels]
