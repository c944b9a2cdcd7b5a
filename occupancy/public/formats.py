"""Offers in other people's formats: GeoJSON, ParkAPI v1 and FIWARE.

Their readers take `total - free` for the cars inside. So `free` is the slots seen to be free,
which is never too many, and a lot is called full only when every space in it is accounted for.
"""

from datetime import datetime
from typing import Any, NamedTuple

from occupancy.availability import LiveSlot
from occupancy.public.hours import hours_text
from occupancy.public.offers import Offer


class _Room(NamedTuple):
    counts: dict[str, Any]
    spaces: int
    is_all_seen: bool
    is_closed: bool
    free: int | None
    """None when there may be room, but none is seen."""


def _room(offer: Offer) -> _Room:
    counts = offer.counts()
    spaces = max(offer.lot.capacity or 0, counts["total"])
    is_all_seen = spaces == counts["total"] - counts["unknown"] > 0
    is_closed = not offer.is_open or counts["closed"] == spaces > 0
    free = counts["free"] or (0 if is_all_seen or is_closed else None)
    return _Room(counts, spaces, is_all_seen, is_closed, free)


def geojson_feature(described: dict[str, Any]) -> dict[str, Any]:
    point = _point(described["latitude"], described["longitude"])
    return {"type": "Feature", "id": described["slug"], "geometry": point, "properties": described}


def parkapi_city(offers: list[Offer], site: str, now: datetime) -> dict[str, Any]:
    lots = [_parkapi_lot(offer, site) for offer in offers]
    newest = max(filter(None, (lot["updated_at"] for lot in lots)), default=now)
    newest = newest.replace(microsecond=0)
    return {"last_downloaded": newest, "last_updated": newest, "lots": lots}


def _parkapi_lot(offer: Offer, site: str) -> dict[str, Any]:
    lot, (counts, spaces, _, is_closed, free) = offer.lot, _room(offer)
    described = {
        "id": lot.slug,
        "name": lot.name,
        "state": "closed" if is_closed else "nodata" if free is None else "open",
        "total": spaces,
        "address": lot.address or None,
        "coords": None if lot.latitude is None else {"lat": lot.latitude, "lng": lot.longitude},
        "forecast": False,
        "opening_hours": hours_text(lot.hours),
        "url": f"{site}/p/{lot.slug}/",
        "monitored": counts["total"],
        "unknown": counts["unknown"],
        "updated_at": counts["updated_at"],
    }
    if free is not None:
        described["free"] = free
    return described


def fiware_parking(offer: Offer, site: str) -> dict[str, Any]:
    lot, (counts, spaces, is_all_seen, is_closed, free) = offer.lot, _room(offer)
    status = ["closed"] if is_closed else ["open"]
    if free is not None and not is_closed:
        status.append("spacesAvailable" if free else "full")
    is_all_known = offer.is_open and is_all_seen
    return _present(
        {
            "id": _fiware_id(offer),
            "type": "OffStreetParking",
            "name": lot.name,
            "description": lot.price or None,
            "location": _point(lot.latitude, lot.longitude),
            "address": {"streetAddress": lot.address} if lot.address else None,
            "seeAlso": f"{site}/p/{lot.slug}/",
            "status": status,
            "openingHours": hours_text(lot.hours),
            "maximumAllowedHeight": lot.height_limit_m,
            "occupancyDetectionType": ["singleSpaceDetection"],
            "totalSpotNumber": spaces or None,
            "availableSpotNumber": free,
            "occupiedSpotNumber": counts["occupied"] if is_all_known else None,
            "occupancy": round(counts["occupied"] / spaces, 4) if is_all_known else None,
            "observationDateTime": counts["updated_at"],
        }
    )


def fiware_spot(offer: Offer, slot: LiveSlot) -> dict[str, Any]:
    """A plan is not tied to the globe, so each spot has its lot's position."""
    return _present(
        {
            "id": f"urn:ngsi-ld:ParkingSpot:{offer.lot.slug}:{slot.key}",
            "type": "ParkingSpot",
            "name": slot.name,
            "location": _point(offer.lot.latitude, offer.lot.longitude),
            "status": slot.state,
            "category": ["offStreet"],
            "refParkingSite": _fiware_id(offer),
            "timeInstant": slot.evidence and slot.evidence.read_at,
        }
    )


def _fiware_id(offer: Offer) -> str:
    return f"urn:ngsi-ld:OffStreetParking:{offer.lot.slug}"


def _point(latitude: float | None, longitude: float | None) -> dict[str, Any]:
    return {"type": "Point", "coordinates": [longitude, latitude]}


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
