"""A public lot as drivers are offered it. Every public answer starts here.

So this is the one place that leaves private lots out and closes the slots of a shut one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet
from rest_framework import exceptions

from occupancy.availability import LiveSlot, availability, live_slots_by_key
from occupancy.models import Lot, State
from occupancy.public.hours import opening
from occupancy.public.tallies import Sights, fresh_sights, remembered_availability
from occupancy.schedules import Schedule

_LOTS_AT_ONCE = 5000


class Listed(NamedTuple):
    """A lot with its listing. Thousands of these are read far faster than model instances."""

    pk: int
    seq: int
    slug: str
    name: str
    time_zone: str
    latitude: float | None
    longitude: float | None
    address: str | None
    opening_hours: Schedule
    height_limit_m: float | None
    price: str | None
    capacity: int | None


_COLUMNS = (*Listed._fields[:5], *(f"listing__{name}" for name in Listed._fields[5:]))


@dataclass(slots=True)
class Offer:
    lot: Listed
    availability: dict[str, Any]
    changes_at: datetime | None
    """When it next opens or shuts."""

    @property
    def is_open(self) -> bool:
        return self.availability["is_open"]

    def free(self, kind: str | None = None) -> int:
        counts = self.availability["by_kind"].get(kind) if kind else self.availability
        return counts["free"] if counts else 0

    def described(self, site: str) -> dict[str, Any]:
        lot = self.lot
        return {
            "slug": lot.slug,
            "name": lot.name,
            "url": f"{site}/p/{lot.slug}/",
            "latitude": lot.latitude,
            "longitude": lot.longitude,
            "address": lot.address or "",
            "time_zone": lot.time_zone,
            "opening_hours": lot.opening_hours,
            "opens_at": None if self.is_open else self.changes_at,
            "closes_at": self.changes_at if self.is_open else None,
            "height_limit_m": lot.height_limit_m,
            "price": lot.price or "",
            "capacity": lot.capacity,
            "availability": self.availability,
        }


class Detail(NamedTuple):
    offer: Offer
    slots: list[LiveSlot]
    free_inside: int | None
    """Free slots whether it is open or shut. None when no slot is known."""


def public_lots() -> QuerySet[Lot]:
    return Lot.objects.filter(is_public=True)


def offers_of(keys: Sequence[int], now: datetime) -> list[Offer]:
    """Those of the lots that are public, in the order given."""
    offers: dict[int, Offer] = {}
    for start in range(0, len(keys), _LOTS_AT_ONCE):
        lots = _listed(public_lots().filter(pk__in=keys[start : start + _LOTS_AT_ONCE]))
        seqs = {lot.pk: lot.seq for lot in lots}
        sights = fresh_sights(seqs, now)
        counts = remembered_availability(seqs, sights, now)
        offers |= {lot.pk: _offer(lot, counts[lot.pk], sights[lot.pk], now) for lot in lots}
    return [offers[key] for key in keys if key in offers]


def detail_of(slug: str, now: datetime) -> Detail:
    if not (lots := _listed(public_lots().filter(slug=slug))):
        raise exceptions.NotFound("There is no such public lot.")
    (lot,) = lots
    sights, slots = fresh_sights([lot.pk], now)[lot.pk], live_slots_by_key([lot.pk], now)[lot.pk]
    counts = availability(slots)
    offer = _offer(lot, counts, sights, now)
    if not offer.is_open:
        slots = [replace(slot, state=State.CLOSED.value, since=None) for slot in slots]
    return Detail(offer, slots, counts["free"] if counts["free"] + counts["occupied"] else None)


def _listed(lots: QuerySet[Lot]) -> list[Listed]:
    return [Listed(*row) for row in lots.order_by().values_list(*_COLUMNS)]


def _offer(lot: Listed, counts: dict[str, Any], sights: Sights, now: datetime) -> Offer:
    is_open, changes_at = opening(lot.opening_hours, lot.time_zone, now)
    if not is_open:
        counts = _shut(counts) | {"by_kind": {k: _shut(c) for k, c in counts["by_kind"].items()}}
    ends = [sight.fresh_until for sight in sights.values()] + ([changes_at] if changes_at else [])
    validity = {"is_open": is_open, "valid_until": min(ends, default=None)}
    return Offer(lot, counts | validity, changes_at)


def _shut(counts: dict[str, Any]) -> dict[str, Any]:
    return counts | {"free": 0, "occupied": 0, "unknown": 0, "closed": counts["total"]}
