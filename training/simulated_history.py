"""Gives a lot a simulated past."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from occupancy.history.rollups import catch_up
from occupancy.models import Cause, Lot, Slot, State, StateChange
from training.simulator.weeks import CUSTOMS, stays


def simulated_changes(
    slots: Sequence[int], start: datetime, end: datetime, custom: str, seed: int
) -> list[tuple[int, int, str]]:
    """Second, slot and state in order of time, from all free at `start`."""
    start_s, end_s = int(start.timestamp()), int(end.timestamp())

    def changes() -> Iterator[tuple[int, int, str]]:
        yield from ((start_s, slot, "free") for slot in slots)
        for index, arrival, departure in stays(CUSTOMS[custom], len(slots), start_s, end_s, seed):
            yield arrival, slots[index], "occupied"
            if departure < end_s:
                yield departure, slots[index], "free"

    return sorted(changes())


def simulate_history(
    lot: Lot, start: datetime, end: datetime, custom: str = "shops", seed: int = 0
) -> None:
    """For a lot without history. Its slots are unknown again from `end`, and it is rolled up."""
    slots = list(Slot.objects.in_use().filter(lot=lot).values_list("pk", flat=True))
    changes = [
        StateChange(slot_id=slot, at=datetime.fromtimestamp(s, UTC), state=state, cause="reading")
        for s, slot, state in simulated_changes(slots, start, end, custom, seed)
    ]
    changes += [
        StateChange(slot_id=slot, at=end, state=State.UNKNOWN, cause=Cause.CAMERA_SILENT)
        for slot in slots
    ]
    StateChange.objects.bulk_create(changes, batch_size=2000)
    catch_up(lot.pk, end)
