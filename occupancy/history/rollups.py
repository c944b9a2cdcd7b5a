"""Rolls up each UTC day once it is over, and discards the state changes that this has replaced."""

import time
from datetime import datetime, timedelta
from math import inf
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, Max, Min, OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Cast, Left

from occupancy.history.clock import DAY_S, day_of, second_of, start_of
from occupancy.history.following import ABSENT, STATE_NAMES, Event, no_slots
from occupancy.history.tallies import packed, tally_day, unpacked
from occupancy.models import Cause, DayRollup, Lot, RollupProgress, Slot, StateChange
from occupancy.pipeline.states import expire_silent_cameras
from occupancy.vision.arrays import Array

# Frames still in a queue at midnight would otherwise have the day rolled up twice.
_SETTLING = timedelta(minutes=10)
# Only a silent camera's change can be later than this, and those are written before rolling up.
_LATEST_DAYS = 7
_ROLL_BUDGET_S, _DISCARD_BUDGET_S = 4.0, 1.0
_LOTS_AT_ONCE, _SLOTS_AT_ONCE, _CHANGES_AT_ONCE = 2000, 100, 5000


def roll_up(now: datetime) -> None:
    """Works for a few seconds at most; the next call goes on from there."""
    deadline, today = time.monotonic() + _ROLL_BUDGET_S, day_of(now - _SETTLING)
    # Those least behind come first, so that one lot's long catching up holds up no other.
    due = Lot.objects.exclude(rollup_progress__next_day__gte=today).order_by(
        F("rollup_progress__next_day").desc(nulls_first=True)
    )
    for lot_id in due.values_list("pk", flat=True)[:_LOTS_AT_ONCE]:
        catch_up(lot_id, now, deadline=deadline)
        if time.monotonic() > deadline:
            return


def catch_up(lot_id: int, now: datetime, deadline: float = inf) -> RollupProgress:
    """Rolls up the lot's finished days, and again those that a late change belongs to."""
    expire_silent_cameras(now, [lot_id])
    today = day_of(now - _SETTLING)
    while True:
        progress = _progress_of(lot_id, today)
        if progress.next_day >= today:
            if not _rewind_if_late(progress):
                return progress
        else:
            _roll_next_day(progress)
        if time.monotonic() > deadline:
            return progress


def events_between(lot_id: int, start: datetime, end: datetime) -> list[Event]:
    """In order of time. Archiving a slot makes it absent."""
    archived = Slot.objects.filter(lot=lot_id, archived_at__lt=end).values_list("pk", "archived_at")
    gone_s = {key: second_of(at) for key, at in archived if at}
    codes, reading = {name: code for code, name in enumerate(STATE_NAMES)}, Cause.READING.value
    # As text, since making a datetime of each row would take most of a report's time.
    at_text = Left(Cast("at", TextField()), len("2000-01-01 00:00:00"))
    changes = _changes_in(lot_id).filter(at__gte=start, at__lt=end)
    rows = list(changes.values_list(at_text, "pk", "slot", "state", "cause"))
    seconds = np.array([row[0] for row in rows], "datetime64[s]").astype(np.int64).tolist()
    return sorted(
        (s, key, slot, ABSENT if s >= gone_s.get(slot, inf) else codes[state], cause == reading)
        for s, (_, key, slot, state, cause) in zip(seconds, rows, strict=True)
    )


def first_change_at(lot_id: int) -> datetime | None:
    earliest = StateChange.objects.filter(slot=OuterRef("pk")).order_by("at").values("at")[:1]
    return Slot.objects.filter(lot=lot_id).aggregate(at=Min(Subquery(earliest)))["at"]


def closing_before(lot_id: int, day: int) -> Array:
    earlier = DayRollup.objects.filter(lot=lot_id, day__lt=day).order_by("-day")
    closing = earlier.values_list("closing", flat=True).first()
    return no_slots() if closing is None else unpacked(closing)


def discard_events_before(lot: Lot, when: datetime) -> int:
    """Deletes older state changes that are rolled up, and returns how many.

    Each slot keeps the change that gives its state at `when`. A call works for about a second.
    """
    progress = RollupProgress.objects.filter(lot=lot).first()
    if not progress or _rewind_if_late(progress):
        return 0
    cut = min(when, start_of(progress.next_day))
    deadline, deleted = time.monotonic() + _DISCARD_BUDGET_S, 0
    slots = list(lot.slots.values_list("pk", flat=True))
    for first in range(0, len(slots), _SLOTS_AT_ONCE):
        old = StateChange.objects.filter(slot__in=slots[first : first + _SLOTS_AT_ONCE], at__lt=cut)
        kept = list(old.values("slot").annotate(key=Max("pk")).values_list("key", flat=True))
        while keys := list(old.exclude(pk__in=kept).values_list("pk")[:_CHANGES_AT_ONCE]):
            if not deleted and not _advance(
                progress, events_from=max(cut, progress.events_from or cut)
            ):
                return 0
            deleted += StateChange.objects.filter(pk__in=[key for (key,) in keys]).delete()[0]
            if time.monotonic() > deadline:
                return deleted
    return deleted


def _changes_in(lot_id: int) -> QuerySet[StateChange]:
    return StateChange.objects.filter(slot__in=Slot.objects.filter(lot=lot_id))


def _progress_of(lot_id: int, today: int) -> RollupProgress:
    def first_day() -> int:
        first = first_change_at(lot_id)
        return min(day_of(first), today) if first else today

    defaults: dict[str, Any] = {"next_day": first_day}
    return RollupProgress.objects.get_or_create(defaults, lot_id=lot_id)[0]


def _roll_next_day(progress: RollupProgress) -> None:
    lot_id, day = progress.lot_id, progress.next_day
    events = events_between(lot_id, start_of(day), start_of(day + 1))
    # After reading: these events' keys are about to hide any late change with a lower one.
    if _rewind_if_late(progress):
        return
    opening, fields = closing_before(lot_id, day), {}
    if events or len(opening):
        tallied = tally_day(day, opening, events, (day + 1) * DAY_S)
        fields = {name: packed(array) for name, array in tallied._asdict().items()}
    last_change = max([progress.last_change, *(key for _, key, _, _, _ in events)])
    with transaction.atomic():
        if _advance(progress, next_day=day + 1, last_change=last_change) and fields:
            DayRollup.objects.create(lot_id=lot_id, day=day, **fields)


def _rewind_if_late(progress: RollupProgress) -> bool:
    """A lot's changes are written under its lock, so a late one has a higher key than all seen."""
    first_day = progress.next_day - _LATEST_DAYS
    if progress.events_from:
        first_day = max(first_day, day_of(progress.events_from - timedelta.resolution) + 1)
    late = _changes_in(progress.lot_id).filter(
        pk__gt=progress.last_change, at__gte=start_of(first_day), at__lt=start_of(progress.next_day)
    )
    if not (times := list(late.values_list("at", flat=True))):
        return False
    day = day_of(min(times))
    with transaction.atomic():
        if _advance(progress, next_day=day):
            DayRollup.objects.filter(lot=progress.lot_id, day__gte=day).delete()
    return True


def _advance(progress: RollupProgress, **fields: Any) -> bool:
    """False when another process has written since `progress` was read."""
    unchanged = RollupProgress.objects.filter(pk=progress.pk, turn=progress.turn)
    return bool(unchanged.update(turn=progress.turn + 1, **fields))
