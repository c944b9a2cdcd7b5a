"""What is free right now. Staleness is applied on reading, so it holds with every worker dead."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from occupancy.models import Slot, State, Viewpoint
from occupancy.pipeline.fusion import Evidence, fresh_evidence

WITHOUT_EVIDENCE = {
    state: state if state == State.CLOSED else State.UNKNOWN.value for state in State.values
}
"""What each stored state reads as, once no fresh frame shows the slot."""


@dataclass(frozen=True)
class LiveSlot:
    key: int
    name: str
    kind: str
    level: int
    state: str
    since: datetime | None
    evidence: Evidence | None


def live_slots(lot_id: int, now: datetime) -> list[LiveSlot]:
    seeing = Viewpoint.objects.filter(camera__lot=lot_id)
    return _live(Slot.objects.in_use().filter(lot=lot_id), seeing, now)


def live_slot(slot: Slot, now: datetime) -> LiveSlot:
    """From the cameras that see it, however large its lot."""
    seeing = Viewpoint.objects.filter(slot_views__slot=slot)
    return _live(Slot.objects.filter(pk=slot.pk), seeing, now)[0]


def _live(chosen: QuerySet[Slot], seeing: QuerySet[Viewpoint], now: datetime) -> list[LiveSlot]:
    # Slots first: a frame stored between the two queries then adds evidence, never removes it.
    rows = list(chosen.values_list("pk", "name", "kind", "level", "state", "state_since"))
    evidence = fresh_evidence(seeing, now)
    slots = []
    for key, name, kind, level, state, since in rows:
        if key not in evidence and WITHOUT_EVIDENCE[state] != state:
            state, since = WITHOUT_EVIDENCE[state], None
        slots.append(LiveSlot(key, name, kind, level, state, since, evidence.get(key)))
    return slots


def counts(slots: Iterable[LiveSlot]) -> dict[str, Any]:
    """The four states always sum to the total. `updated_at` is the newest evidence's time."""
    slots = list(slots)
    tally = Counter(slot.state for slot in slots)
    updated_at = max((slot.evidence.read_at for slot in slots if slot.evidence), default=None)
    return {"total": len(slots), **{s: tally[s] for s in State.values}, "updated_at": updated_at}
