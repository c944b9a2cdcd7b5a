"""Lots' counts, from slots that the database has grouped.

Counts change only with the lot's `seq` and with which of its viewpoints have fresh evidence, so
lists remember them. Both are read every time, and nothing depends on a message or a worker.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from django.db.models import Aggregate, DateTimeField, TextField
from django.db.models.functions import Cast

from occupancy.availability import WITHOUT_EVIDENCE
from occupancy.compiled import Among, Argument, Compiled
from occupancy.models import Slot, State, Viewpoint

_LOTS_AT_ONCE = 250
_NOTHING = dict.fromkeys(("total", *State.values), 0)


class _CommaSeparated(Aggregate):
    function, template = "GROUP_CONCAT", "%(function)s(%(expressions)s, ',')"

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, function="STRING_AGG")


_SLOTS = Compiled(
    Slot.objects.in_use()
    .filter(Among("lot", "lots"))
    .order_by()
    .values_list("lot", "kind", "state")
    .annotate(keys=_CommaSeparated(Cast("pk", TextField())))
)
_FRESH = (
    Viewpoint.objects.filter(Among("camera__lot", "lots"))
    .filter(fresh_until__gt=Argument("now", DateTimeField))
    .exclude(readings={})
    .order_by()
)
_SIGHT = "camera__lot", "pk", "read_at", "fresh_until"
_SIGHTS = Compiled(_FRESH.values_list(*_SIGHT))
_READINGS = Compiled(_FRESH.values_list(*_SIGHT, Cast("readings", TextField())))

Sights = dict[int, tuple[datetime, datetime]]
"""By key, the viewpoints whose last frame was usable and still counts: since and until when."""


class _Group(NamedTuple):
    counts: dict[str, int]
    viewpoints: set[int]
    """Those with fresh evidence of its slots."""


class Tally(NamedTuple):
    whole: _Group
    by_kind: dict[str, _Group]
    sights: Sights

    def free(self, kind: str | None) -> int:
        group = self.by_kind.get(kind) if kind else self.whole
        return group.counts["free"] if group else 0

    def counts(self, *, is_shut: bool = False) -> dict[str, Any]:
        """The four states always sum to the total. `updated_at` is the newest evidence's time."""
        return self._described(self.whole, is_shut)

    def availability(self, *, is_shut: bool = False) -> dict[str, Any]:
        described = self.counts(is_shut=is_shut)
        described["by_kind"] = {k: self._described(g, is_shut) for k, g in self.by_kind.items()}
        return described

    def _described(self, group: _Group, is_shut: bool) -> dict[str, Any]:
        counts, newest = group.counts, None
        if is_shut:
            counts = _NOTHING | {"total": counts["total"], "closed": counts["total"]}
        for key in group.viewpoints:
            read_at = self.sights[key][0]
            if newest is None or read_at > newest:
                newest = read_at
        return {**counts, "updated_at": newest}


def tallies_of(lots: Sequence[int], now: datetime) -> dict[int, Tally]:
    tallies: dict[int, Tally] = {}
    for start in range(0, len(lots), _LOTS_AT_ONCE):
        tallies |= _counted(lots[start : start + _LOTS_AT_ONCE], now)
    return tallies


def _counted(lots: Sequence[int], now: datetime) -> dict[int, Tally]:
    tallies = {lot: Tally(_Group(_NOTHING.copy(), set()), {}, {}) for lot in lots}
    # Slots first: a frame stored between the two queries then adds evidence, never removes it.
    groups = sorted(_SLOTS.rows(lots=lots), key=lambda row: row[1])
    seen: dict[int, dict[int, Collection[str]]] = defaultdict(dict)
    for lot, viewpoint, read_at, until, readings in _READINGS.rows(lots=lots, now=now):
        tallies[lot].sights[viewpoint] = read_at or now, until
        seen[lot][viewpoint] = set(orjson.loads(readings))
    for lot, kind, state, listed in groups:
        keys = set(listed.split(","))
        viewpoints = [key for key, slots in seen[lot].items() if not keys.isdisjoint(slots)]
        unseen = len(keys.difference(*(seen[lot][key] for key in viewpoints)))
        of_kind = tallies[lot].by_kind.setdefault(kind, _Group(_NOTHING.copy(), set()))
        for group in (tallies[lot].whole, of_kind):
            group.counts["total"] += len(keys)
            group.counts[state] += len(keys) - unseen
            group.counts[WITHOUT_EVIDENCE[state]] += unseen
            group.viewpoints.update(viewpoints)
    return tallies


_remembered: dict[int, tuple[int, Tally]] = {}


def remembered_tallies(seqs: dict[int, int], now: datetime) -> dict[int, Tally]:
    """As `tallies_of`, given each lot's `seq` of a moment ago."""
    same = [lot for lot in seqs.keys() & _remembered.keys() if _remembered[lot][0] == seqs[lot]]
    sights: dict[int, Sights] = defaultdict(dict)
    for lot, viewpoint, read_at, until in _SIGHTS.rows(lots=same, now=now):
        sights[lot][viewpoint] = read_at or now, until
    tallies = {}
    for lot in same:
        old = _remembered[lot][1]
        if old.sights.keys() == sights[lot].keys():
            # A frame that changes no state still makes the counts newer.
            tallies[lot] = Tally(old.whole, old.by_kind, sights[lot])
    changed = tallies_of([lot for lot in seqs if lot not in tallies], now)
    _remembered.update({lot: (seqs[lot], tally) for lot, tally in changed.items()})
    return tallies | changed


def forget() -> None:
    _remembered.clear()
