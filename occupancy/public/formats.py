"""Offers in other people's formats: GeoJSON, ParkAPI v1 and FIWARE.

Their readers take `total - free` for the cars inside. So `free` is the slots seen to be free,
which is never too many, and a lot is called full only when every space in it is accounted for.
"""

from datetime import datetime
from typing import Any

from occupancy.availability import LiveSlot
from occupancy.public.hours import hours_text
from occupancy.public.offers import Offer


def geojson_feature(described: dict[str, Any]) -> dict[str, Any]:
    point = _point(described["latitude"], described["longitude"])
    return {"type": "Feature", "id": described["slug"], "geometry": point, "properties": described}


def parkapi_city(offers: list[Offer], site: str, now: datetime) -> dict[str, Any]:
    times = (offer.availability["updated_at"] for offer in offers)
    newest = max(filter(None, times), default=now).replace(microsecond=0)
    lots = [_parkapi_lot(offer, site) for offer in offers]
    return {"last_downloaded": newest, "last_updated": newest, "lots": lots}


def _parkapi_lot(offer: Offer, site: str) -> dict[str, Any]:
    lot, counts, free = offer.lot, offer.availability, _free(offer)
    return {
        "id": lot.slug,
        "name": lot.name,
        "state": "closed" if _is_closed(offer) else "nodata" if free is None else "open",
        "total": _spaces(offer),
        "address": lot.address or None,
        "coords": None if lot.latitude is None else {"lat": lot.latitude, "lng": lot.longitude},
        "forecast": False,
        "opening_hours": hours_text(lot.opening_hours),
        "url": f"{site}/p/{lot.slug}/",
        "monitored": counts["total"],
        "unknown": counts["unknown"],
        "updated_at": counts["updated_at"],
    } | _present({"free": free})


def fiware_parking(offer: Offer, site: str) -> dict[str, Any]:
    lot, counts, free = offer.lot, offer.availability, _free(offer)
    status = ["closed"] if _is_closed(offer) else ["open"]
    if free is not None and not _is_closed(offer):
        status.append("spacesAvailable" if free else "full")
    is_all_known = offer.is_open and _spaces(offer) > 0 and not _unseen(offer)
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
            "openingHours": hours_text(lot.opening_hours),
            "maximumAllowedHeight": lot.height_limit_m,
            "occupancyDetectionType": ["singleSpaceDetection"],
            "totalSpotNumber": _spaces(offer) or None,
            "availableSpotNumber": free,
            "occupiedSpotNumber": counts["occupied"] if is_all_known else None,
            "occupancy": round(counts["occupied"] / _spaces(offer), 4) if is_all_known else None,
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


def _spaces(offer: Offer) -> int:
    return max(offer.lot.capacity or 0, offer.availability["total"])


def _unseen(offer: Offer) -> int:
    return _spaces(offer) - offer.availability["total"] + offer.availability["unknown"]


def _is_closed(offer: Offer) -> bool:
    return not offer.is_open or offer.availability["closed"] == _spaces(offer) > 0


def _free(offer: Offer) -> int | None:
    """None when there may be room, but none is seen."""
    is_full = offer.availability["occupied"] and not _unseen(offer)
    return offer.free() or (0 if is_full or _is_closed(offer) else None)


def _fiware_id(offer: Offer) -> str:
    return f"urn:ngsi-ld:OffStreetParking:{offer.lot.slug}"


def _point(latitude: float | None, longitude: float | None) -> dict[str, Any]:
    return {"type": "Point", "coordinates": [longitude, latitude]}


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
