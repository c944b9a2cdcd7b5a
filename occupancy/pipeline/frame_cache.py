"""Frames in flight and on show, and what is remembered between frames. Losing it costs little.

Each viewpoint has one entry of each kind, so a backlog replaces old frames rather than piling up.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import cv2
from django.core.cache import cache

from occupancy.models import Viewpoint
from occupancy.pipeline.watching import Fit, Look, Placement, Watch
from occupancy.vision.frames import EncodedFrame, encode_frame
from occupancy.vision.masks import Masks
from occupancy.vision.motion import STILL

IN_FLIGHT_S = 60
_KEPT_S = 3 * 3600
_NOTED_S = 2 * 24 * 3600
_WAITING = "agenda", "asked", "surveyed"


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


@dataclass
class Notes:
    """What a frame leaves for its viewpoint's next. A note holds only while its `basis` does."""

    _by_name: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def get(self, name: str, basis: object = None) -> Any:
        held, value = self._by_name.get(name, (None, None))
        return value if held == basis else None

    def set(self, name: str, value: object, basis: object = None) -> None:
        self._by_name[name] = basis, value

    def watch(self, viewpoint: Viewpoint) -> Watch:
        """A new reference frame starts a new watch."""
        return self.get("watch", viewpoint.referenced_at) or Watch()


class Kept(NamedTuple):
    """A viewpoint's entries, fetched in one visit to the cache."""

    received: ReceivedFrame
    notes: Notes
    waiting: dict[str, Any]
    """By kind: what surveys and managers have left for its frames, or None."""


def put_latest(viewpoint_id: int, received: ReceivedFrame) -> None:
    cache.set(f"received:{viewpoint_id}", received, _KEPT_S)


def latest(viewpoint_id: int) -> ReceivedFrame | None:
    """For showing. It may come from a camera that has moved."""
    received: ReceivedFrame | None = cache.get(f"received:{viewpoint_id}")
    return received


def kept_for(viewpoint_id: int) -> Kept | None:
    keys = [f"{kind}:{viewpoint_id}" for kind in ("received", "notes", *_WAITING)]
    received, notes, *waiting = map(cache.get_many(keys).get, keys)
    if not received:
        return None
    return Kept(received, notes or Notes(), dict(zip(_WAITING, waiting, strict=True)))


def leave(viewpoint_id: int, notes: Notes) -> None:
    cache.set(f"notes:{viewpoint_id}", notes, _NOTED_S)


def watch_of(viewpoint: Viewpoint) -> Watch:
    notes: Notes = cache.get(f"notes:{viewpoint.pk}") or Notes()
    return notes.watch(viewpoint)
