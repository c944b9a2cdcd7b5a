"""A public lot as drivers are offered it. Every public answer starts here.

So this is the one place that leaves private lots out and closes the slots of a shut one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextField
from rest_framework import exceptions

from occupancy.availability import LiveSlot, live_slots
from occupancy.compiled import Among, Argument, Compiled
from occupancy.models import Lot, State
from occupancy.public.hours import HOURS, opening, schedule_in
from occupancy.public.tallies import Tally, remembered_tallies, tallies_of


class Listed(NamedTuple):
    """A lot with its listing. Thousands of these are read far faster than model instances."""

    pk: int
    seq: int
    slug: str
    name: str
    time_zone: str
    hours: str | None
    latitude: float | None
    longitude: float | None
    address: str | None
    height_limit_m: float | None
    price: str | None
    capacity: int | None


def public_lots() -> QuerySet[Lot]:
    return Lot.objects.filter(is_public=True)


_OF_LISTING = [f"listing__{name}" for name in Listed._fields[6:]]
_LISTED = public_lots().order_by().values_list(*Listed._fields[:5], HOURS, *_OF_LISTING)
_BY_KEYS = Compiled(_LISTED.filter(Among("pk", "keys")))
_BY_SLUG = Compiled(_LISTED.filter(slug=Argument("slug", TextField)))


@dataclass(slots=True)
class Offer:
    lot: Listed
    tally: Tally
    """The true counts, whether it is open or shut."""
    is_open: bool
    changes_at: datetime | None
    """When it next opens or shuts."""

    def free(self, kind: str | None = None) -> int:
        return self.tally.free(kind) if self.is_open else 0

    def valid_until(self) -> datetime | None:
        end = self.changes_at
        for _, until in self.tally.sights.values():
            if end is None or until < end:
                end = until
        return end

    def counts(self) -> dict[str, Any]:
        return self.tally.counts(is_shut=not self.is_open)

    def availability(self) -> dict[str, Any]:
        counts = self.tally.availability(is_shut=not self.is_open)
        counts["is_open"], counts["valid_until"] = self.is_open, self.valid_until()
        return counts

    def slots(self, now: datetime) -> list[LiveSlot]:
        slots = live_slots(self.lot.pk, now)
        if self.is_open:
            return slots
        return [replace(slot, state=State.CLOSED.value, since=None) for slot in slots]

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
            "opening_hours": schedule_in(lot.hours),
            "opens_at": None if self.is_open else self.changes_at,
            "closes_at": self.changes_at if self.is_open else None,
            "height_limit_m": lot.height_limit_m,
            "price": lot.price or "",
            "capacity": lot.capacity,
            "availability": self.availability(),
        }


def offers_of(keys: Sequence[int], now: datetime) -> list[Offer]:
    """Those of the lots that are public, in the order given."""
    lots = {row[0]: Listed._make(row) for row in _BY_KEYS.rows(keys=keys)}
    tallies = remembered_tallies({key: lot.seq for key, lot in lots.items()}, now)
    return [_offer(lots[key], tallies[key], now) for key in keys if key in lots]


def all_offers(now: datetime) -> list[Offer]:
    return offers_of(list(public_lots().values_list("pk", flat=True)), now)


def offer_of(slug: str, now: datetime) -> Offer:
    if not (rows := _BY_SLUG.rows(slug=slug)):
        raise exceptions.NotFound("There is no such public lot.")
    lot = Listed._make(rows[0])
    return _offer(lot, tallies_of([lot.pk], now)[lot.pk], now)


def _offer(lot: Listed, tally: Tally, now: datetime) -> Offer:
    return Offer(lot, tally, *opening(lot.hours, lot.time_zone, now))
