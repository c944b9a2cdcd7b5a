"""Loads each lot's active model once per process, and notices when it is replaced."""

import hashlib
from functools import lru_cache

from django.conf import settings
from django.utils.module_loading import import_string

from occupancy.models import Lot
from occupancy.storage import read_file
from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import SHIPPED_MODEL, ModelFile
from occupancy.vision.reading import SlotReader
from occupancy.vision.vehicles import VehicleReader

_LOADED_MODELS = 32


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
    return _load_reader(lot.model_key, lot.model_digest)


@lru_cache(maxsize=_LOADED_MODELS)
def _load_reader(key: str, digest: str) -> SlotReader:
    reader: SlotReader = import_string(settings.SLOT_READER)(
        ModelFile.from_bytes(model_bytes(key, digest))
    )
    return reader


def vehicle_reader() -> VehicleReader:
    return _load_vehicle_reader(settings.VEHICLE_READER)


@lru_cache(maxsize=1)
def _load_vehicle_reader(path: str) -> VehicleReader:
    reader: VehicleReader = import_string(path)()
    return reader
