"""What a viewpoint's frames are awaited for, cached so that most of them cost no query.

The database is the record. Entries are written and dropped only under the lot's lock, so none
can be older than a change that has been committed.
"""

from datetime import datetime
from typing import NamedTuple

from django.core.cache import cache
from django.db.models import Min

from occupancy.desk.scenes import Scene
from occupancy.models import AuditSample, Correction, Lot, Viewpoint
from occupancy.pipeline.states import locked_lot

_KEPT_S = 1800


class Corrected(NamedTuple):
    slot: int
    state: str
    scene: Scene | None
    """None if this viewpoint did not show the slot when it was corrected."""


class Agenda(NamedTuple):
    corrected: list[Corrected]
    sample_due_at: datetime | None


def agenda_of(viewpoint: Viewpoint, cached: tuple[int, Agenda] | None) -> Agenda:
    """`cached` is the viewpoint's entry, which was fetched together with its frame."""
    if cached and cached[0] == viewpoint.revision:
        return cached[1]
    with locked_lot(viewpoint.camera.lot_id):
        agenda = _stored(viewpoint.pk)
        cache.set(_key(viewpoint.pk), (viewpoint.revision, agenda), _KEPT_S)
    return agenda


def forget_agendas(lot: Lot) -> None:
    """Call it with the lot locked, whenever its corrections or audit samples change."""
    keys = Viewpoint.objects.filter(camera__lot=lot).values_list("pk", flat=True)
    cache.delete_many([_key(key) for key in keys])


def corrected_in(viewpoint_id: int) -> list[Corrected]:
    corrections = Correction.objects.filter(slot__views__viewpoint=viewpoint_id)
    return [
        Corrected(slot, state, Scene.model_validate(scene) if scene else None)
        for slot, state, scenes in corrections.values_list("slot", "slot__corrected_to", "scenes")
        for scene in [scenes.get(str(viewpoint_id))]
    ]


def _stored(viewpoint_id: int) -> Agenda:
    samples = AuditSample.objects.filter(slot__views__viewpoint=viewpoint_id)
    return Agenda(corrected_in(viewpoint_id), samples.aggregate(at=Min("due_at"))["at"])


def _key(viewpoint_id: int) -> str:
    return f"agenda:{viewpoint_id}"
