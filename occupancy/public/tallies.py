"""Many lots' counts, without reading their slots again until the counts can have changed.

They change only with the lot's `seq` and with which of its viewpoints have fresh evidence. Both
are read from the database every time, so nothing here depends on a message or a worker.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from occupancy.availability import availability, live_slots_by_key
from occupancy.models import SlotView, Viewpoint

_LOTS_AT_ONCE = 200


class Sight(NamedTuple):
    read_at: datetime
    fresh_until: datetime


Sights = dict[int, Sight]
"""By viewpoint key."""


class _Tally(NamedTuple):
    version: tuple[int, frozenset[int]]
    counts: dict[str, Any]
    viewpoints: dict[str, set[int]]
    """Those that see each kind of slot."""


_tallies: dict[int, _Tally] = {}


def fresh_sights(lots: Collection[int], now: datetime) -> dict[int, Sights]:
    """By lot key: the viewpoints whose last frame was usable and still counts."""
    sights: dict[int, Sights] = defaultdict(dict)
    fresh = Viewpoint.objects.filter(camera__lot__in=lots, fresh_until__gt=now)
    columns = "camera__lot", "pk", "read_at", "fresh_until"
    for lot, key, read_at, until in fresh.exclude(readings={}).order_by().values_list(*columns):
        sights[lot][key] = Sight(read_at or now, until or now)
    return sights


def remembered_availability(
    seqs: dict[int, int], sights: dict[int, Sights], now: datetime
) -> dict[int, dict[str, Any]]:
    """What `availability` gives, by lot key. Read `seqs` and `sights` before calling it."""
    versions = {lot: (seq, frozenset(sights[lot])) for lot, seq in seqs.items()}
    known = {lot: t for lot in seqs if (t := _tallies.get(lot)) and t.version == versions[lot]}
    changed = [lot for lot in seqs if lot not in known]
    for start in range(0, len(changed), _LOTS_AT_ONCE):
        lots = changed[start : start + _LOTS_AT_ONCE]
        viewpoints = _viewpoints_by_kind(lots)
        for lot, slots in live_slots_by_key(lots, now).items():
            known[lot] = _tallies[lot] = _Tally(versions[lot], availability(slots), viewpoints[lot])
    return {lot: _dated(tally, sights[lot]) for lot, tally in known.items()}


def forget() -> None:
    _tallies.clear()


def _viewpoints_by_kind(lots: list[int]) -> dict[int, dict[str, set[int]]]:
    viewpoints: dict[int, dict[str, set[int]]] = {lot: {} for lot in lots}
    views = SlotView.objects.filter(slot__lot__in=lots).order_by()
    for lot, kind, key in views.values_list("slot__lot", "slot__kind", "viewpoint").distinct():
        viewpoints[lot].setdefault(kind, set()).add(key)
    return viewpoints


def _dated(tally: _Tally, sights: Sights) -> dict[str, Any]:
    """A frame that changes no state still makes the counts newer."""

    def dated(counts: dict[str, Any], viewpoints: Collection[int]) -> dict[str, Any]:
        times = [sights[key].read_at for key in viewpoints if key in sights]
        return counts | {"updated_at": max(times) if times and counts["updated_at"] else None}

    by_kind = {
        kind: dated(counts, tally.viewpoints.get(kind, ()))
        for kind, counts in tally.counts["by_kind"].items()
    }
    return dated(tally.counts, sights) | {"by_kind": by_kind}
