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


@pytest.fixture
def ask(installed, client_of):
    """Gets a report as a viewer, for one day or from one to another."""
    viewer = client_of("viewer")

    def get(report, first_day=None, last_day=None, **query):
        period = {"first_day": first_day, "last_day": last_day or first_day} if first_day else {}
        response = viewer.get(f"{installed.api}/history/{report}/", period | query)
        assert response.status_code == 200, response.text
        return response.json()

    return get
