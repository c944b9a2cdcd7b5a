"""What anyone may ask, with no sign-in: where there is room. It never holds an image."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.history.forecast import expected_free
from occupancy.models import Level, SlotKind, State
from occupancy.plan import LotPlan
from occupancy.public import shapes
from occupancy.public.base import PublicView, documented
from occupancy.public.hours import opening
from occupancy.public.offers import Offer, all_offers, offer_of, public_lots
from occupancy.public.search import PageQuery, SearchQuery, one_of, search


class SlotsQuery(PageQuery):
    kind = one_of(SlotKind.values)
    state = one_of(State.values)


class ForecastQuery(serializers.Serializer[Any]):
    hours = serializers.IntegerField(min_value=1, max_value=24, default=6)


class SearchView(PublicView):
    def found(self, **options: bool) -> tuple[dict[str, Any], list[Offer], list[dict[str, Any]]]:
        """The page's count and links, its offers, and the same described."""
        found = search(self.query(SearchQuery), self.now, **options)
        page, keys = self.paged(found.keys)
        offers, site = found.offers(keys), self.site
        described = [offer.described(site) for offer in offers]
        if found.distances_m:
            for offer, lot in zip(offers, described, strict=True):
                lot["distance_m"] = found.distances_m[offer.lot.pk]
        return page, offers, described


class Lots(SearchView):
    @documented("lots_list", "Find lots", shapes.PublicLotPage, SearchQuery)
    def get(self, request: Request) -> Response:
        """Public lots with their availability: by name, or by distance with `near` or `bbox`."""
        page, offers, described = self.found()
        return self.answer(page | {"results": described}, offers)


class OneLot(PublicView):
    @documented("lots_retrieve", "One lot", shapes.PublicLot, of_lot=True)
    def get(self, request: Request, slug: str) -> Response:
        """Its listing and its availability."""
        offer = offer_of(slug, self.now)
        return self.answer(offer.described(self.site), [offer])


class Availability(PublicView):
    @documented(
        "lots_availability_retrieve", "A lot's counts", shapes.PublicAvailability, of_lot=True
    )
    def get(self, request: Request, slug: str) -> Response:
        """How many slots are free now, in all and by kind."""
        offer = offer_of(slug, self.now)
        return self.answer(offer.availability(), [offer])


class AllAvailability(PublicView):
    @documented("availability_retrieve", "Every lot's counts", shapes.AllAvailability)
    def get(self, request: Request) -> Response:
        """Every public lot's availability in one call."""
        offers = all_offers(self.now)
        lots = {offer.lot.slug: offer.availability() for offer in offers}
        newest = max(filter(None, (counts["updated_at"] for counts in lots.values())), default=None)
        return self.answer({"updated_at": newest, "lots": lots}, offers)


class Slots(PublicView):
    @documented("lots_slots_list", "A lot's slots", shapes.PublicSlotPage, SlotsQuery, of_lot=True)
    def get(self, request: Request, slug: str) -> Response:
        """Each monitored slot's state."""
        query, offer = self.query(SlotsQuery), offer_of(slug, self.now)
        slots = offer.slots(self.now)
        for name in query.keys() & {"kind", "state"}:
            slots = [slot for slot in slots if getattr(slot, name) == query[name]]
        page, slots = self.paged(slots)
        results = [
            {"id": slot.name, "kind": slot.kind, "level": slot.level, "state": slot.state}
            | {"updated_at": slot.evidence and slot.evidence.read_at}
            for slot in slots
        ]
        return self.answer(page | _dated(offer) | {"results": results}, [offer])


class Plan(PublicView):
    @documented("lots_plan_retrieve", "A lot's plan", shapes.PublicPlan, of_lot=True)
    def get(self, request: Request, slug: str) -> Response:
        """Where the slots lie on each level, for a map. Only `updated_at` changes often."""
        offer = offer_of(slug, self.now)
        plan = LotPlan(get_object_or_404(public_lots(), pk=offer.lot.pk))
        levels: dict[int, dict[str, Any]] = {
            key: {"key": key, "name": name, "slots": []}
            for key, name in Level.objects.filter(lot=offer.lot.pk).values_list("pk", "name")
        }
        for slot in offer.slots(self.now):
            if slot.level in levels and (outline := plan.drawn(slot.key)):
                levels[slot.level]["slots"].append({"id": slot.name, "outline": outline})
        return self.answer(_dated(offer) | {"levels": list(levels.values())}, [offer])


class Forecast(PublicView):
    @documented(
        "lots_forecast_retrieve",
        "A lot's forecast",
        shapes.PublicForecast,
        ForecastQuery,
        of_lot=True,
    )
    def get(self, request: Request, slug: str) -> Response:
        """The free slots expected at each coming full hour, from the lot's own history."""
        query, offer = self.query(ForecastQuery), offer_of(slug, self.now)
        inside = offer.tally.whole.counts
        free_now = inside["free"] if inside["free"] + inside["occupied"] else None
        lot = get_object_or_404(public_lots(), pk=offer.lot.pk)
        expected = expected_free(lot, self.now, free_now, query["hours"])
        hours = []
        for hour in expected or []:
            is_open = opening(offer.lot.hours, lot.time_zone, hour.at).is_open
            counts = {n: getattr(hour, n) if is_open else 0 for n in ("free", "low", "high")}
            hours.append({"at": hour.at, "is_open": is_open, **counts})
        forecast = {"has_enough_history": expected is not None, "hours": hours}
        return self.answer(_dated(offer) | forecast, [offer])


def _dated(offer: Offer) -> dict[str, Any]:
    return {"updated_at": offer.counts()["updated_at"]}
