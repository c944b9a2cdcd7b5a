"""Chooses which model reads a lot. Workers see the new key with the lot's next frame."""

from occupancy.models import Lot
from occupancy.pipeline.readers import model_bytes
from occupancy.pipeline.states import locked_lot
from occupancy.vision.errors import BadInput
from training.models import ModelVersion


def active_version(lot: Lot) -> ModelVersion | None:
    """None while the lot uses the shipped model."""
    return lot.model_versions.filter(storage_key=lot.model_key).first()


def promote(lot_id: int, version: ModelVersion | None) -> None:
    with locked_lot(lot_id) as lot:
        if version and version != (active := active_version(lot)):
            version.replaced = active
            version.save(update_fields=["replaced"])
        _activate(lot, version)


def roll_back(lot_id: int) -> None:
    """Returns to the model that the active one replaced."""
    with locked_lot(lot_id) as lot:
        if not (active := active_version(lot)):
            raise BadInput("The lot uses the shipped model, so there is nothing to roll back.")
        _activate(lot, active.replaced)


def _activate(lot: Lot, version: ModelVersion | None) -> None:
    lot.model_key, lot.model_digest = (version.storage_key, version.digest) if version else ("", "")
    model_bytes(lot.model_key, lot.model_digest)  # A damaged file must never go live.
    lot.save(update_fields=["model_key", "model_digest"])
