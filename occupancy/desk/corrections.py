"""A manager's word on a slot, which outranks the model's until the slot's picture changes."""

from collections.abc import Collection
from datetime import datetime

from django.contrib.auth.models import User

from occupancy.desk.agenda import Corrected, corrected_in, forget_agendas
from occupancy.desk.scenes import Glimpse, Scene
from occupancy.desk.sightings import Sighting
from occupancy.models import Cause, Correction, Lot, Slot
from occupancy.pipeline.analysis import AnalysedFrame
from occupancy.pipeline.states import announce, locked_lot, settle


def correct(
    lot: Lot, slot: Slot, state: str, seen: list[Sighting], author: User, now: datetime
) -> Correction:
    """Replaces any earlier correction of the slot. Call it with the lot locked."""
    scenes = {
        str(each.viewpoint.pk): Scene.starting_with(each.glimpse()).model_dump(mode="json")
        for each in seen
    }
    Correction.objects.filter(slot=slot).delete()
    correction = Correction.objects.create(slot=slot, author=author, made_at=now, scenes=scenes)
    _hold(lot, [slot.pk], state, now, Cause.CORRECTION)
    return correction


def end_corrections(lot: Lot, slots: Collection[int], now: datetime, cause: Cause) -> None:
    """The readings count again. Call it with the lot locked."""
    if Correction.objects.filter(slot__in=slots).delete()[0]:
        _hold(lot, slots, "", now, cause)


def _hold(lot: Lot, keys: Collection[int], state: str, now: datetime, cause: Cause) -> None:
    slots = Slot.objects.filter(pk__in=keys)
    slots.update(corrected_to=state)
    announce(lot, settle(lot, slots, now, cause))
    forget_agendas(lot)


def follow_scenes(analysed: AnalysedFrame, corrected: list[Corrected]) -> None:
    """`corrected` is from the cache, and only says whether the database needs a visit."""
    if not any(_news(analysed, corrected)):
        return
    viewpoint = analysed.viewpoint
    with locked_lot(viewpoint.camera.lot_id) as lot:
        moved_on, ended = _news(analysed, corrected_in(viewpoint.pk))
        for correction in Correction.objects.filter(slot__in=moved_on):
            scene = moved_on[correction.slot_id]
            correction.scenes[str(viewpoint.pk)] = scene.model_dump(mode="json")
            correction.save(update_fields=["scenes"])
        end_corrections(lot, ended, analysed.received.received_at, Cause.READING)
        forget_agendas(lot)


def _news(
    analysed: AnalysedFrame, corrected: list[Corrected]
) -> tuple[dict[int, Scene], list[int]]:
    """By slot key: the scenes to store anew, and the corrections that have ended."""
    camera, now = analysed.viewpoint.camera, analysed.received.received_at
    moved_on: dict[int, Scene] = {}
    ended: list[int] = []
    if (signatures := analysed.reading.signatures) is None:
        return moved_on, ended
    readings = analysed.reading.known()
    indices = {slot: index for index, slot in enumerate(analysed.slots)}
    for slot, state, before in corrected:
        if (index := indices.get(slot)) is None or (p_occupied := readings[index]) is None:
            continue
        scene = before and before.after(Glimpse.of(now, signatures[index], p_occupied), state)
        # With nothing to compare with, a camera cannot vouch that no car has come or gone.
        if not scene or scene.has_changed(now, camera.lot.debounce_s, camera.interval_s):
            ended.append(slot)
        elif scene != before:
            moved_on[slot] = scene
    return moved_on, ended
