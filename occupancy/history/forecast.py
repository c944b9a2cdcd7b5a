"""How many of a lot's slots are expected to be free in the coming hours."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Q

from occupancy.history.clock import (
    QUARTER_S,
    QUARTERS_A_DAY,
    QUARTERS_A_WEEK,
    day_of,
    in_week,
    on_local_clock,
    second_of,
)
from occupancy.history.following import FREE, OCCUPIED, UNKNOWN
from occupancy.history.forecasting import Forecaster
from occupancy.history.reading import rolled_quarters
from occupancy.history.tallies import FREE_AT_START, OCCUPIED_AT_START
from occupancy.models import Lot, Slot, State

WEEKS_READ = 8
FEWEST_DAYS = 14
# A day counts when it has this many quarter hours in which most open slots were known.
_FEWEST_QUARTERS = 24


class Expectation(NamedTuple):
    at: datetime
    free: int
    low: int
    high: int


def expected_free(
    lot: Lot, now: datetime, free_now: int | None, hours: int
) -> list[Expectation] | None:
    """For each of the next `hours` full hours on the lot's clock; None with too little history.

    `low` to `high` is meant to hold the true count four times in five. `free_now` is the live
    count of free slots, or None when that is unknown.
    """
    end = day_of(now) * QUARTERS_A_DAY
    past = range(end - WEEKS_READ * QUARTERS_A_WEEK, end)
    tallies = rolled_quarters(lot.pk, past)
    known = tallies[:, FREE_AT_START] + tallies[:, OCCUPIED_AT_START]
    usable = (known > 0) & (tallies[:, FREE] + tallies[:, OCCUPIED] >= tallies[:, UNKNOWN])
    if (usable.reshape(-1, QUARTERS_A_DAY).sum(1) >= _FEWEST_QUARTERS).sum() < FEWEST_DAYS:
        return None
    shares = np.where(usable, tallies[:, FREE_AT_START] / known.clip(1), np.nan)
    forecaster = Forecaster(shares, in_week(on_local_clock(past, lot.zone)))

    slots = Slot.objects.in_use().filter(lot=lot, is_closed=False)
    counted = slots.aggregate(
        open=Count("pk"), known=Count("pk", filter=Q(state__in=(State.FREE, State.OCCUPIED)))
    )
    # Slots that no camera has shown lately are never expected to be free.
    watched = max(
        counted["known"], min(counted["open"], int(known[usable][-QUARTERS_A_WEEK:].max()))
    )
    share_now = None
    if free_now is not None and 2 * counted["known"] >= watched > 0:
        share_now = min(free_now / counted["known"], 1)

    first = second_of(now) // QUARTER_S
    coming = range(first, first + 4 * (hours + 2))
    local = on_local_clock(coming, lot.zone)
    times, nearest = in_week(local).tolist(), round(now.timestamp() / QUARTER_S) - first
    expectations = []
    for step in (np.flatnonzero(local[1:] % 4 == 0)[:hours] + 1).tolist():
        share = forecaster.predict(times[nearest], share_now, times[step], max(step - nearest, 1))
        at = datetime.fromtimestamp(coming[step] * QUARTER_S, UTC)
        expectations.append(Expectation(at, *(round(watched * each) for each in share)))
    return expectations
