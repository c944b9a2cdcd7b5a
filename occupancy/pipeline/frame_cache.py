"""Frames in flight and on show, and gate memories. Losing any of them only forces a reread.

Each viewpoint has one entry of each kind, so a backlog replaces old frames rather than piling up.
"""

from dataclasses import dataclass
from datetime import datetime

from django.core.cache import cache

from occupancy.models import Viewpoint
from occupancy.vision.frames import EncodedFrame
from occupancy.vision.gating import GateMemory

IN_FLIGHT_S = 60
_KEPT_S = 3 * 3600


@dataclass(frozen=True)
class ReceivedFrame:
    frame: EncodedFrame
    received_at: datetime


def put_latest(viewpoint_id: int, received: ReceivedFrame) -> None:
    cache.set(f"frame:{viewpoint_id}", received, _KEPT_S)


def latest(viewpoint_id: int) -> ReceivedFrame | None:
    received: ReceivedFrame | None = cache.get(f"frame:{viewpoint_id}")
    return received


def claim_latest(viewpoint_id: int) -> ReceivedFrame | None:
    """The newest frame, unless another task has already taken it."""
    received = latest(viewpoint_id)
    if received and cache.add(
        f"claim:{viewpoint_id}:{received.received_at.timestamp()}", 1, IN_FLIGHT_S
    ):
        return received
    return None


def gate_memory(viewpoint: Viewpoint) -> GateMemory | None:
    validity, memory = cache.get(f"gate:{viewpoint.pk}", (None, None))
    return memory if validity == _validity(viewpoint) else None


def put_gate_memory(viewpoint: Viewpoint, memory: GateMemory | None) -> None:
    cache.set(f"gate:{viewpoint.pk}", (_validity(viewpoint), memory), _KEPT_S)


def _validity(viewpoint: Viewpoint) -> tuple[int, str]:
    """Other outlines or another model make remembered readings worthless."""
    return viewpoint.revision, viewpoint.camera.lot.model_digest
