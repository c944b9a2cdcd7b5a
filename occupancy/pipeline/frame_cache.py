"""Frames in flight and on show, and what is remembered between frames. Losing it costs little.

Each viewpoint has one entry of each kind, so a backlog replaces old frames rather than piling up.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import cv2
from django.core.cache import cache

from occupancy.models import Viewpoint
from occupancy.pipeline.watching import Fit, Look, Placement, Watch
from occupancy.vision.frames import EncodedFrame, encode_frame
from occupancy.vision.gating import GateMemory
from occupancy.vision.masks import Masks
from occupancy.vision.motion import STILL

IN_FLIGHT_S = 60
_KEPT_S = 3 * 3600
_WATCHED_S = 2 * 24 * 3600


@dataclass(frozen=True)
class ReceivedFrame:
    unaligned: EncodedFrame
    received_at: datetime
    placement: Placement = field(default_factory=Placement)
    look: Look = field(default_factory=Look)
    masks: Masks = field(default_factory=list)
    """Those that have been painted on it."""

    @cached_property
    def frame(self) -> EncodedFrame:
        """With a small drift undone, so that the stored outlines fit it. Made when first needed."""
        if self.placement.fit != Fit.IN_PLACE or self.placement.motion == STILL:
            return self.unaligned
        pixels = self.unaligned.decode()
        return encode_frame(self.placement.motion.undone(pixels, cv2.BORDER_CONSTANT))


def put_latest(viewpoint_id: int, received: ReceivedFrame) -> None:
    cache.set(f"received:{viewpoint_id}", received, _KEPT_S)


def latest(viewpoint_id: int) -> ReceivedFrame | None:
    """For showing. It may come from a camera that has moved."""
    received: ReceivedFrame | None = cache.get(f"received:{viewpoint_id}")
    return received


def latest_fitting(viewpoint_id: int) -> ReceivedFrame | None:
    """For reading with the stored outlines: None when they do not fit the latest frame."""
    received = latest(viewpoint_id)
    return received if received and received.placement.fits_outlines else None


class Kept(NamedTuple):
    """A viewpoint's entries, fetched in one visit to the cache."""

    received: ReceivedFrame
    watched: tuple[datetime | None, Watch] | None
    gated: tuple[tuple[int, str], GateMemory | None] | None

    def watch(self, viewpoint: Viewpoint) -> Watch:
        return _current_watch(viewpoint, self.watched)

    def gate_memory(self, viewpoint: Viewpoint) -> GateMemory | None:
        return self.gated[1] if self.gated and self.gated[0] == _validity(viewpoint) else None


def claim_latest(viewpoint_id: int) -> Kept | None:
    """With the newest frame, unless another task has already taken it."""
    keys = [f"{kind}:{viewpoint_id}" for kind in ("received", "watch", "gate")]
    received, watched, gated = map(cache.get_many(keys).get, keys)
    if received and cache.add(
        f"claim:{viewpoint_id}:{received.received_at.timestamp()}", 1, IN_FLIGHT_S
    ):
        return Kept(received, watched, gated)
    return None


def remember(viewpoint: Viewpoint, watch: Watch, memory: GateMemory | None) -> None:
    entries = {
        f"watch:{viewpoint.pk}": (viewpoint.referenced_at, watch),
        f"gate:{viewpoint.pk}": (_validity(viewpoint), memory),
    }
    cache.set_many(entries, _WATCHED_S)


def _validity(viewpoint: Viewpoint) -> tuple[int, str]:
    """Other outlines or another model make remembered readings worthless."""
    return viewpoint.revision, viewpoint.camera.lot.model_digest


def watch_of(viewpoint: Viewpoint) -> Watch:
    return _current_watch(viewpoint, cache.get(f"watch:{viewpoint.pk}"))


def _current_watch(viewpoint: Viewpoint, watched: tuple[datetime | None, Watch] | None) -> Watch:
    """A new reference frame starts a new watch."""
    return watched[1] if watched and watched[0] == viewpoint.referenced_at else Watch()
