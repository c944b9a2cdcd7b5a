"""Stores readings and the state changes that follow, under the lot's row lock."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.db.models import CharField, DateTimeField, JSONField, Max, Q, QuerySet
from django.db.models.functions import Coalesce

from occupancy.compiled import Among, Argument, Compiled, columns, instance
from occupancy.live import messages
from occupancy.models import Cause, Lot, Slot, SlotView, State, StateChange, Viewpoint
from occupancy.notices.outbox import note_changes
from occupancy.pipeline.changes import Change
from occupancy.pipeline.debouncing import Belief, debounce
from occupancy.pipeline.fusion import Evidence, evidence_in, fresh_evidence, fresh_readings
from occupancy.vision.reading import state_of

_BELIEFS = "pk", "name", "is_closed", "corrected_to", "state", "state_since", "doubted_since"
_KEY, _NOW = Argument("key"), Argument("now", DateTimeField)
_IN_VIEW = SlotView.objects.filter(viewpoint=_KEY).order_by().values("slot")
_OVERLAPPING = SlotView.objects.filter(Among("slot", _IN_VIEW)).order_by().values("viewpoint")

_LOCK = Compiled(
    Lot.objects.select_for_update(no_key=True).filter(pk=_KEY).values_list(*columns(Lot))
)
_STORE_READINGS = Compiled(
    Viewpoint.objects.filter(
        Q(read_at=None) | Q(read_at__lt=_NOW), pk=_KEY, revision=Argument("revision")
    ),
    readings=Argument("readings", JSONField),
    read_at=_NOW,
    fresh_until=Argument("fresh_until", DateTimeField),
    frame_width=Argument("width"),
    frame_height=Argument("height"),
)
_READINGS_OF_VIEW = Compiled(
    fresh_readings(Viewpoint.objects.filter(Among("pk", _OVERLAPPING)), _NOW)
)
_BELIEFS_OF_VIEW = Compiled(Slot.objects.filter(Among("pk", _IN_VIEW)).values_list(*_BELIEFS))
_BELIEVE = Compiled(
    Slot.objects.filter(Among("pk", "keys")),
    state=Argument("state", CharField),
    doubted_since=Argument("doubted_since", DateTimeField),
    state_since=Coalesce(Argument("changed_at", DateTimeField), "state_since"),
)


@contextmanager
def locked_lot(lot_id: int) -> Iterator[Lot]:
    with transaction.atomic():
        if not (rows := _LOCK.rows(key=lot_id)):
            raise Lot.DoesNotExist
        yield instance(Lot, iter(rows[0]))


def record_readings(
    viewpoint: Viewpoint, readings: dict[int, tuple[float, float]], received_at: datetime
) -> list[Change] | None:
    """`readings` are probabilities and weights by slot key.

    Returns None, storing nothing, when a newer frame or an edit of the layout came first.
    """
    camera = viewpoint.camera
    with locked_lot(camera.lot_id) as lot:
        seq_before = lot.seq
        if viewpoint.fresh_until and viewpoint.fresh_until <= received_at:
            _expire(lot, received_at)
        if not _STORE_READINGS.update(
            key=viewpoint.pk,
            revision=viewpoint.revision,
            readings=readings,
            now=received_at,
            fresh_until=received_at + camera.reading_lifetime,
            width=viewpoint.frame_width,
            height=viewpoint.frame_height,
        ):
            return None
        seen = evidence_in(_READINGS_OF_VIEW.rows(key=viewpoint.pk, now=received_at), received_at)
        beliefs = _BELIEFS_OF_VIEW.rows(key=viewpoint.pk)
        changes = _settle(lot, beliefs, seen, received_at, Cause.READING, camera.interval_s)
        announce(lot, changes)
        if lot.seq == seq_before and connection.vendor == "postgresql":
            # A crash may lose readings alone, which only makes slots unknown a little sooner.
            connection.cursor().execute("SET LOCAL synchronous_commit TO off")
        return changes


def settle_blocked(lot: Lot, keys: set[int]) -> None:
    """For slots that a survey has blocked or released. Call it with the lot locked."""
    if not keys:
        return
    # Not the survey's own time: newer frames may have changed these slots since.
    now = Viewpoint.objects.filter(camera__lot=lot).aggregate(at=Max("read_at"))["at"]
    slots = Slot.objects.in_use().filter(pk__in=keys)
    announce(lot, settle(lot, slots, now, Cause.UNBLOCKED))


def expire_silent_cameras(now: datetime, lot_ids: list[int] | None = None) -> None:
    overdue = Viewpoint.objects.filter(fresh_until__lte=now)
    if lot_ids is not None:
        overdue = overdue.filter(camera__lot__in=lot_ids)
    for lot_id in set(overdue.values_list("camera__lot", flat=True)):
        with locked_lot(lot_id) as lot:
            _expire(lot, now)


def _expire(lot: Lot, now: datetime) -> None:
    """History gets the time when the evidence ran out, however late this runs."""
    overdue = Viewpoint.objects.filter(camera__lot=lot, fresh_until__lte=now).order_by(
        "fresh_until"
    )
    for key, fresh_until in overdue.values_list("pk", "fresh_until"):
        Viewpoint.objects.filter(pk=key).update(readings={}, fresh_until=None)
        slots = Slot.objects.filter(views__viewpoint=key)
        announce(lot, settle(lot, slots, fresh_until or now, Cause.CAMERA_SILENT))


def settle(lot: Lot, slots: QuerySet[Slot], now: datetime, cause: Cause) -> list[Change]:
    """Brings the slots' states in line with the evidence at once. Call it with the lot locked."""
    seen_from = SlotView.objects.filter(slot__in=slots).values("viewpoint")
    evidence = fresh_evidence(Viewpoint.objects.filter(pk__in=seen_from), now)
    return _settle(lot, slots.values_list(*_BELIEFS), evidence, now, cause)


def _settle(
    lot: Lot,
    beliefs: Iterable[Sequence[Any]],
    evidence: dict[int, Evidence],
    now: datetime,
    cause: Cause,
    interval_s: float | None = None,
) -> list[Change]:
    """Debounced when given an interval."""
    changes: list[Change] = []
    # Slots that end up alike share an UPDATE, so the queries do not grow with the slots.
    updates: dict[tuple[Belief, bool], list[int]] = defaultdict(list)
    changed_at = now
    for key, name, is_closed, corrected_to, state, since, doubted_since in beliefs:
        before = Belief(state, doubted_since)
        p_occupied = evidence[key].p_occupied if key in evidence else None
        if is_closed:
            after = Belief(State.CLOSED.value)
        elif key in evidence and corrected_to:
            after = Belief(corrected_to)
        elif key in evidence and evidence[key].is_blocked:
            after = Belief(State.OCCUPIED.value)
        elif interval_s is None:
            after = Belief(state_of(p_occupied))
        else:
            after = debounce(before, p_occupied, now, lot.debounce_s, interval_s)
        if after != before:
            updates[after, after.state != state].append(key)
        if after.state != state:
            why = _cause_of(after.state, cause, evidence.get(key), corrected_to)
            changes.append(Change(key, name, state, after.state, why))
            # Another camera's later frame may have been read first, and history keeps its order.
            changed_at = max(changed_at, since or now)
    for (belief, changed), keys in updates.items():
        _BELIEVE.update(keys=keys, changed_at=changed_at if changed else None, **belief._asdict())
    if changes:
        StateChange.objects.bulk_create(
            StateChange(slot_id=c.slot, at=changed_at, state=c.after, cause=c.cause)
            for c in changes
        )
        note_changes(lot, changes, changed_at)
    return changes


def _cause_of(state: str, cause: Cause, seen: Evidence | None, corrected_to: str) -> str:
    if state == corrected_to:
        return Cause.CORRECTION.value
    if seen and seen.is_blocked and state == State.OCCUPIED:
        return Cause.BLOCKED.value
    is_blind = cause == Cause.READING and state == State.UNKNOWN
    return (Cause.UNUSABLE_FRAME if is_blind else cause).value


def announce(lot: Lot, changes: list[Change]) -> None:
    if changes:
        messages.send_update(lot, {change.name: change.after for change in changes})
