from datetime import datetime

import pytest

from occupancy.models import Slot, StateChange


def utc(text):
    return datetime.fromisoformat(f"{text}+00:00")


class Past:
    """Writes the history of the installed lot."""

    def __init__(self, lot):
        self.lot = lot
        self.keys = dict(lot.slots.values_list("name", "pk"))

    def write(self, name, *changes):
        """Each change is a time, a state and perhaps a cause."""
        for at, state, *cause in changes:
            at = utc(at) if isinstance(at, str) else at
            StateChange.objects.create(
                slot_id=self.keys[name], at=at, state=state, cause=[*cause, "reading"][0]
            )

    def move_to(self, zone):
        self.lot.time_zone = zone
        self.lot.save()

    def see_all(self):
        Slot.objects.filter(lot=self.lot).update(state="free")


@pytest.fixture
def past(installed):
    return Past(installed.lot)
