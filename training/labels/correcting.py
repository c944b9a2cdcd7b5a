"""Stores a manager's correction and its label in one transaction, so that neither is lost."""

from datetime import datetime

from django.contrib.auth.models import User

from occupancy.desk.corrections import correct, end_corrections
from occupancy.desk.sightings import Sighting, sightings_of
from occupancy.models import Cause, Lot, Slot
from occupancy.pipeline.states import locked_lot
from training.labels.checking import record_answers
from training.labels.collection import frame_of, make_room
from training.labels.store import new_files
from training.models import Label, Origin, Source


class NothingToCorrect(Exception):
    pass


def correct_slot(slot: Slot, state: str, author: User, now: datetime) -> None:
    """The label is on the frame whose crop the manager saw. It is kept whatever the budget."""
    with new_files() as files, locked_lot(slot.lot_id) as lot:
        slot.refresh_from_db()
        if slot.is_closed:
            raise NothingToCorrect("This slot is closed. Reopen it first.")
        if not (seen := [each for each in sightings_of(slot) if each.is_evidence(now)]):
            raise NothingToCorrect("No recent, usable frame shows this slot.")
        if slot.corrected_to == state:
            return
        _withdraw_label(lot, slot, author)
        correction, best = correct(lot, slot, state, seen, author, now), seen[0]
        frame = frame_of(files, lot, best.viewpoint, best.received, Origin.CORRECTION)
        label = frame.labels.filter(slot=slot).first() or Label(frame=frame, slot=slot)
        label.correction = correction
        _fill(label, best, state, author)
        make_room(lot, 0)


def _fill(label: Label, sighting: Sighting, state: str, author: User) -> None:
    label.occupied, label.source, label.author = state == "occupied", Source.PERSON, author
    label.outline, label.p_occupied = sighting.outline, sighting.reading
    label.signature = sighting.glimpse().signature
    label.save()


def undo_correction(slot: Slot, author: User, now: datetime) -> None:
    with locked_lot(slot.lot_id) as lot:
        slot.refresh_from_db()
        if not slot.corrected_to:
            raise NothingToCorrect("This slot has no correction, or its scene has changed since.")
        _withdraw_label(lot, slot, author)
        end_corrections(lot, [slot.pk], now, Cause.EDIT)
        make_room(lot, 0)


def _withdraw_label(lot: Lot, slot: Slot, author: User) -> None:
    """The scene is as it was, so the correction was a mistake and must teach nothing."""
    keys = Label.objects.filter(correction__slot=slot).values_list("pk", flat=True)
    record_answers(lot, dict.fromkeys(keys), author)
