"""Decides when a changed reading becomes a changed state."""

from datetime import datetime
from typing import NamedTuple

from occupancy.vision.reading import state_of

# Closer to even odds than this, one frame is never enough to change a state.
_CLEAR_MARGIN = 0.15


class Belief(NamedTuple):
    state: str
    doubted_since: datetime | None = None


def debounce(
    belief: Belief, p_occupied: float | None, now: datetime, debounce_s: float, interval_s: float
) -> Belief:
    """The belief after a reading. `interval_s` is how soon the camera's next one is due.

    A contradiction must last `debounce_s`, but is not held for a frame due later than that.
    """
    read = state_of(p_occupied)
    if p_occupied is None or belief.state not in ("free", "occupied") or read == belief.state:
        return Belief(read)
    doubted_since = belief.doubted_since or now
    lasted = (now - doubted_since).total_seconds() + interval_s > debounce_s
    convincing = belief.doubted_since is not None or abs(p_occupied - 0.5) >= _CLEAR_MARGIN
    return Belief(read) if lasted and convincing else Belief(belief.state, doubted_since)
