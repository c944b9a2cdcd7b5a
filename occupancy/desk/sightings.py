"""The latest frames that show a slot."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from occupancy.desk.scenes import Glimpse
from occupancy.models import Slot, SlotView, Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.slot_views import slot_views_of
from occupancy.vision.drawing import crop_jpeg
from occupancy.vision.gating import signatures_of, slot_thumbnails
from occupancy.vision.reading import decode_for


@dataclass(frozen=True)
class Sighting:
    slot: int
    viewpoint: Viewpoint
    outline: list[list[float]]
    received: ReceivedFrame

    @property
    def reading(self) -> float | None:
        return self.viewpoint.readings.get(str(self.slot), (None,))[0]

    def is_evidence(self, now: datetime) -> bool:
        fresh_until = self.viewpoint.fresh_until
        is_fresh = fresh_until is not None and fresh_until > now
        return is_fresh and self.reading is not None and self.received.placement.fits_outlines

    def crop(self) -> bytes:
        return crop_jpeg(self.received.frame, np.array(self.outline))

    def glimpse(self) -> Glimpse:
        """Made as the reader makes its signatures, so that later frames compare with it."""
        views = slot_views_of(self.viewpoint, self.received.placement.motion)
        _, grey = decode_for(self.received.unaligned, views.outlines)
        signatures = signatures_of(slot_thumbnails(grey, views.outlines))
        signature = signatures[views.slots.index(self.slot)]
        return Glimpse.of(self.received.received_at, signature, self.reading or 0)


def sightings_of(slot: Slot) -> Iterator[Sighting]:
    """From the camera that sees it best to the one that sees it worst."""
    return iter(sightings_by_slot([slot.pk])[slot.pk])


def sightings_by_slot(keys: Collection[int]) -> dict[int, list[Sighting]]:
    """Each viewpoint and its frame are fetched once, however many of the slots it shows."""
    views = SlotView.objects.filter(slot__in=keys).values_list("slot", "viewpoint", "outline")
    viewpoints = Viewpoint.objects.select_related("camera").in_bulk({key for _, key, _ in views})
    frames = {key: frame_cache.latest(key) for key in viewpoints}
    found: dict[int, list[Sighting]] = {key: [] for key in keys}
    for slot, key, outline in views:
        if received := frames.get(key):
            found[slot].append(Sighting(slot, viewpoints[key], outline, received))
    for each in found.values():
        each.sort(key=lambda seen: -seen.viewpoint.readings.get(str(seen.slot), (0, 0))[1])
    return found
