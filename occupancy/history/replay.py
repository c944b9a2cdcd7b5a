"""A local day's states at its start and their changes, from which the map can be replayed."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from occupancy.history.clock import DAY_S, midnight_s, second_of, start_of
from occupancy.history.following import STATE_NAMES, Follower
from occupancy.history.rollups import catch_up, closing_before, events_between, first_change_at
from occupancy.models import Lot


def replay(lot: Lot, local_day: date, now: datetime) -> dict[str, Any]:
    """Cut to the time that changes are kept for, so `start` equals `end` when none are."""
    progress, zone = catch_up(lot.pk, now), lot.zone
    earliest = progress.events_from or first_change_at(lot.pk)
    start_s = max(midnight_s(local_day, zone), second_of(earliest or now))
    end_s = max(start_s, min(midnight_s(local_day + timedelta(days=1), zone), second_of(now) + 1))
    states, changes = {}, []
    if start_s < end_s:
        first_day = min(start_s // DAY_S, progress.next_day)
        follower = Follower(closing_before(lot.pk, first_day))
        states = {slot: trail.state for slot, trail in follower.trails.items()}
        end = datetime.fromtimestamp(end_s, UTC)
        follower.follow(events_between(lot.pk, start_of(first_day), end), end_s)
        for slot, at_s, _, state in follower.moves:
            if at_s <= start_s:
                states[slot] = state
            else:
                changes.append((at_s - start_s, slot, STATE_NAMES[state]))
    return {
        "time_zone": lot.time_zone,
        "earliest": earliest and earliest.astimezone(zone),
        "start": datetime.fromtimestamp(start_s, zone),
        "end": datetime.fromtimestamp(end_s, zone),
        "states": {str(slot): STATE_NAMES[state] for slot, state in states.items()},
        "changes": changes,
    }
