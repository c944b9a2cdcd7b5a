"""Alerts for vehicles that stay longer than their kind of slot allows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypedDict

from django.db.models import OuterRef, Q, Subquery

from occupancy.alerts import inbox
from occupancy.availability import LiveSlot
from occupancy.models import Alert, AlertKind, Lot, Slot, State, StateChange
from occupancy.schedules import Schedule, active_since, next_change

BRIEF_GAP = timedelta(minutes=10)
"""After a longer `unknown`, the vehicle may be another."""
_EMPTY = (State.FREE, State.CLOSED)
_SLOTS_A_QUERY = 100


class TimeLimit(TypedDict):
    kind: str
    minutes: int
    schedule: Schedule


class _Running(NamedTuple):
    """A limit that is in force, which counts no time before `since`."""

    minutes: int
    since: datetime

    def ends(self, arrival: datetime) -> datetime:
        return max(arrival, self.since) + timedelta(minutes=self.minutes)


def check_overstays(
    lot: Lot, limits: Sequence[TimeLimit], slots: Sequence[LiveSlot], now: datetime
) -> list[datetime]:
    """Gives the times at which to check again. An unknown slot neither opens nor closes one."""
    local, running = now.astimezone(lot.zone), defaultdict(list)
    for limit in limits:
        if since := active_since(limit["schedule"], local):
            running[limit["kind"]].append(_Running(limit["minutes"], since))
    wishes = [at for limit in limits if (at := next_change(limit["schedule"], local))]
    ongoing = lot.alerts.filter(kind=AlertKind.OVERSTAY, closed_at=None)
    alerts = {
        slot: (key, told) for key, slot, told in ongoing.values_list("pk", "slots", "details")
    }
    limited = {
        slot.key: slot
        for slot in slots
        if slot.kind in running and (slot.state == State.OCCUPIED or slot.key in alerts)
    }
    due = []
    for key, (arrival, is_doubted) in _stays(list(limited)).items():
        slot = limited[key]
        ends, minutes = min((each.ends(arrival), each.minutes) for each in running[slot.kind])
        if key in alerts and ends <= now and arrival < _overdue_from(alerts[key][1]):
            del alerts[key]
        elif not is_doubted and _was_seen_after(slot, ends):
            due.append((_alert(lot, arrival, minutes, now), [key]))
        elif slot.state == State.OCCUPIED:
            wishes.append(ends)
    inbox.close(ongoing.filter(pk__in=[key for key, _ in alerts.values()]), now)
    inbox.raise_alerts(due)
    return wishes


def _alert(lot: Lot, arrival: datetime, minutes: int, now: datetime) -> Alert:
    details = {
        "detail": f"Taken for longer than the limit of {_spelled(minutes)}.",
        "since": arrival.isoformat(),
        "limit_minutes": minutes,
    }
    return Alert(lot=lot, kind=AlertKind.OVERSTAY, opened_at=now, details=details)


def _overdue_from(details: dict[str, Any]) -> datetime:
    """A stay that began later than this is the next vehicle's."""
    return datetime.fromisoformat(details["since"]) + timedelta(minutes=details["limit_minutes"])


def _was_seen_after(slot: LiveSlot, moment: datetime) -> bool:
    if slot.state != State.OCCUPIED or not (seen := slot.evidence):
        return False
    is_only_blocked = seen.is_blocked and seen.p_occupied < 0.5  # Its neighbour has the vehicle.
    return seen.read_at >= moment and not is_only_blocked


def _stays(keys: list[int]) -> dict[int, tuple[datetime, bool]]:
    """By slot key: the arrival, and whether the latest readings show the slot empty."""
    latest = StateChange.objects.filter(slot=OuterRef("pk")).order_by("-at", "-pk")
    slots = Slot.objects.filter(pk__in=keys).exclude(state__in=_EMPTY)
    rows = slots.annotate(
        before=Subquery(latest.values("state")[1:2]),
        emptied_at=Subquery(latest.filter(state__in=_EMPTY).values("at")[:1]),
    ).values_list("pk", "state", "state_since", "doubted_since", "before", "emptied_at")
    # Only a stay with a gap in it needs its history.
    gapped = [
        Q(slot=key, at__gte=emptied_at) if emptied_at else Q(slot=key)
        for key, state, _, _, before, emptied_at in rows
        if State.UNKNOWN in (state, before)
    ]
    histories = defaultdict(list)
    for first in range(0, len(gapped), _SLOTS_A_QUERY):
        some = Q(*gapped[first : first + _SLOTS_A_QUERY], _connector=Q.OR)
        changes = StateChange.objects.filter(some).order_by("at", "pk")
        for key, at, state in changes.values_list("slot", "at", "state"):
            histories[key].append((at, state))
    return {
        key: (arrival, doubted_since is not None)
        for key, state, since, doubted_since, _, _ in rows
        if since and (arrival := arrival_in(histories.get(key, [(since, state)])))
    }


def arrival_in(changes: Iterable[tuple[datetime, str]]) -> datetime | None:
    """When the stay began that a slot's changes end with."""
    arrival, lost_at = None, None
    for at, state in changes:
        if state == State.UNKNOWN:
            lost_at = lost_at or at
            continue
        if state != State.OCCUPIED:
            arrival = None
        elif not arrival or (lost_at and at - lost_at > BRIEF_GAP):
            arrival = at
        lost_at = None
    return arrival


def _spelled(minutes: int) -> str:
    parts = zip(divmod(minutes, 60), ("h", "min"), strict=True)
    return " ".join(f"{number} {unit}" for number, unit in parts if number)
