"""The public lots as GeoJSON, ParkAPI v1 and FIWARE."""

from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response

from occupancy.public import formats, shapes
from occupancy.public.base import PublicView, documented
from occupancy.public.offers import all_offers, offer_of
from occupancy.public.search import PageQuery, SearchQuery
from occupancy.public.views import SearchView

_GEOJSON = "application/geo+json"


class GeoJson(SearchView):
    @documented(
        "feeds_geojson", "GeoJSON", {(200, _GEOJSON): shapes.GeoFeatureCollection}, SearchQuery
    )
    def get(self, request: Request) -> Response:
        """The lots that have a position, as points."""
        page, offers, described = self.found(placed_only=True)
        features = [formats.geojson_feature(lot) for lot in described]
        collection = {"type": "FeatureCollection", **page, "features": features}
        return self.answer(collection, offers, content_type=_GEOJSON)


class ParkApi(PublicView):
    @documented("feeds_parkapi", "ParkAPI v1", shapes.ParkApiCity)
    def get(self, request: Request) -> Response:
        """Every public lot, as one ParkAPI v1 city."""
        offers = all_offers(self.now)
        return self.answer(formats.parkapi_city(offers, self.site, self.now), offers)


class FiwareParkings(SearchView):
    @documented("feeds_fiware", "FIWARE lots", shapes.FiwareParkingPage, SearchQuery)
    def get(self, request: Request) -> Response:
        """The lots that have a position, as OffStreetParking entities in key-value form."""
        page, offers, _ = self.found(placed_only=True)
        site = self.site
        results = [formats.fiware_parking(offer, site) for offer in offers]
        return self.answer(page | {"results": results}, offers)


class FiwareSpots(PublicView):
    @documented("feeds_fiware_spots", "FIWARE spots", shapes.FiwareSpotPage, PageQuery, of_lot=True)
    def get(self, request: Request, slug: str) -> Response:
        """One lot's slots, as ParkingSpot entities in key-value form."""
        self.query(PageQuery)
        offer = offer_of(slug, self.now)
        if offer.lot.latitude is None:
            raise exceptions.NotFound("FIWARE needs a position, and this lot has none.")
        page, slots = self.paged(offer.slots(self.now))
        results = [formats.fiware_spot(offer, slot) for slot in slots]
        return self.answer(page | {"results": results}, [offer])
