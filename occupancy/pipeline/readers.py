"""Loads each lot's active model once per process, and notices when it is replaced."""

import hashlib
import time
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from django.conf import settings
from django.utils.module_loading import import_string

from occupancy.models import Lot
from occupancy.storage import read_file
from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import SHIPPED_MODEL, ModelFile
from occupancy.vision.reading import SlotReader
from occupancy.vision.vehicles import VehicleReader

# Of model files. That is over a hundred of the default kind, or one of the largest.
_LOADED_BYTES = 2**30
# A file that is put back is found this soon, and a damaged one is not read for every frame.
_RETRY_S = 30
_faults: dict[tuple[str, str], tuple[str, float]] = {}


def model_bytes(key: str, digest: str) -> bytes:
    """A stored model file, or the shipped one for an empty key."""
    if not key:
        return SHIPPED_MODEL.read_bytes()
    try:
        data = read_file(key)
    except FileNotFoundError:
        raise BadInput("the lot's model file is missing; roll back or retrain") from None
    if hashlib.sha256(data).hexdigest() != digest:
        raise BadInput("the lot's model file is damaged; roll back or retrain")
    return data


def reader_for(lot: Lot) -> SlotReader:
    return reader_and_fault(lot)[0]


def reader_and_fault(lot: Lot) -> tuple[SlotReader, str]:
    """The lot's own reader; or the shipped one, with what is wrong with the lot's."""
    model = lot.model_key, lot.model_digest
    fault, retry_at = _faults.get(model, ("", 0))
    if time.monotonic() >= retry_at:
        try:
            return _load(*model).reader, ""
        except BadInput as error:
            _faults[model] = (fault := str(error)), time.monotonic() + _RETRY_S
    return _load("", "").reader, fault


class _Loaded(NamedTuple):
    reader: SlotReader
    size_bytes: int


@cached(LRUCache(_LOADED_BYTES, lambda loaded: min(loaded.size_bytes, _LOADED_BYTES)), lock=Lock())
def _load(key: str, digest: str) -> _Loaded:
    data = model_bytes(key, digest)
    return _Loaded(import_string(settings.SLOT_READER)(ModelFile.from_bytes(data)), len(data))


def vehicle_reader() -> VehicleReader:
    return _load_vehicle_reader(settings.VEHICLE_READER)


@lru_cache(maxsize=1)
def _load_vehicle_reader(path: str) -> VehicleReader:
    reader: VehicleReader = import_string(path)()
    return reader
