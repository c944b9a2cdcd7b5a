"""The "nearly full" alert. A margin and a wait each way keep it from flapping."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from occupancy.alerts import inbox
from occupancy.availability import LiveSlot
from occupancy.models import AlertKind, Limits, Lot, State

_OPENS_AFTER, _CLOSES_AFTER = timedelta(minutes=1), timedelta(minutes=5)
_MARGIN_SHARE, _MARGIN_SLOTS = 0.05, 2


def check_fullness(
    lot: Lot, limits: Limits, slots: Sequence[LiveSlot], now: datetime
) -> list[datetime]:
    """Gives the times at which to check again. An unknown slot neither opens nor closes it."""
    ongoing = lot.alerts.filter(kind=AlertKind.NEARLY_FULL, closed_at=None)
    tally = Counter(slot.state for slot in slots)
    taken, usable = tally[State.OCCUPIED], len(slots) - tally[State.CLOSED]
    turning_since, limits.turning_since = limits.turning_since or now, None
    if not (limits.nearly_full_percent and usable):
        inbox.close(ongoing, now)
        return []
    enough = math.ceil(usable * limits.nearly_full_percent / 100)
    if is_raised := ongoing.exists():
        margin = max(_MARGIN_SLOTS, math.ceil(usable * _MARGIN_SHARE))
        is_turning = taken + tally[State.UNKNOWN] <= max(enough - margin, 0)
    else:
        is_turning = taken >= enough
    if not is_turning:
        return []
    turns_at = turning_since + (_CLOSES_AFTER if is_raised else _OPENS_AFTER)
    if now < turns_at:
        limits.turning_since = turning_since
        return [turns_at]
    if is_raised:
        inbox.close(ongoing, now)
    else:
        details = {
            "detail": f"{taken} of {usable} slots were taken.",
            "since": turning_since.isoformat(),
            "occupied": taken,
            "usable": usable,
        }
        inbox.raise_alert(lot, AlertKind.NEARLY_FULL, now, details=details)
    return []
