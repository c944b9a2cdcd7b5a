"""Reads a stretch of a lot's history: from rollups, and from state changes where there are none."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from occupancy.history.clock import DAY_S, QUARTER_S, QUARTERS_A_DAY, day_of, second_of, start_of
from occupancy.history.rollups import catch_up, closing_before, events_between
from occupancy.history.tallies import LOT_COLUMNS, SLOT_COLUMNS, Day, tally_day, unpacked
from occupancy.models import DayRollup, Lot
from occupancy.vision.arrays import Array


class Stretch:
    """From `start_s` to `end_s`, which are whole quarter hours, or to now if that is earlier."""

    def __init__(self, lot: Lot, start_s: int, end_s: int, now: datetime) -> None:
        self.lot = lot
        until_s = min(end_s, second_of(now))
        self.quarters = range(start_s // QUARTER_S, -(-until_s // QUARTER_S))
        days = _days_of(self.quarters)
        next_day = catch_up(lot.pk, now).next_day
        self._rolled = range(days.start, min(days.stop, next_day))
        self._fresh = {
            day: tallied
            for day, tallied in _tally_days(lot.pk, range(next_day, days.stop), now)
            if day in days
        }

    def by_quarter(self) -> Array:
        """The whole lot's tally for each of `quarters`."""
        tallies = rolled_quarters(self.lot.pk, self.quarters)
        for day, tallied in self._fresh.items():
            _place(tallies, self.quarters, day, tallied.by_quarter)
        return tallies

    def by_slot(self) -> dict[int, Array]:
        """By key, the tallies of the slots that existed."""
        keys = np.sort(list(self.lot.slots.values_list("pk", flat=True)))
        tallies = np.zeros((len(keys), SLOT_COLUMNS), np.int64)
        for some, tallied in self._slot_parts():
            tallies[keys.searchsorted(some)] += tallied
        existed = tallies.any(1)
        return dict(zip(keys[existed].tolist(), tallies[existed], strict=True))

    def _slot_parts(self) -> Iterator[tuple[Array, Array]]:
        rolled = DayRollup.objects.filter(
            lot=self.lot, day__gte=self._rolled.start, day__lt=self._rolled.stop
        )
        # Local days begin and end within UTC days, so the outermost two count only in part.
        ends = rolled.filter(day__in=[*self._rolled[:1], *self._rolled[-1:]])
        details = dict(ends.values_list("day", "by_slot_and_quarter"))
        for day, data in rolled.values_list("day", "by_slot"):
            by_slot = unpacked(data)
            if day in details:
                yield by_slot[:, 0], unpacked(details[day])[:, _within(self.quarters, day)].sum(1)
            else:
                yield by_slot[:, 0], by_slot[:, 1:]
        for day, (_, by_slot, _, detail) in self._fresh.items():
            yield by_slot[:, 0], detail[:, _within(self.quarters, day)].sum(1)


def rolled_quarters(lot_id: int, quarters: range) -> Array:
    """The whole lot's tallies, and zeros where nothing is rolled up."""
    tallies, days = np.zeros((len(quarters), LOT_COLUMNS), np.int64), _days_of(quarters)
    rolled = DayRollup.objects.filter(lot=lot_id, day__gte=days.start, day__lt=days.stop)
    for day, data in rolled.values_list("day", "by_quarter"):
        _place(tallies, quarters, day, unpacked(data))
    return tallies


def _tally_days(lot_id: int, days: range, now: datetime) -> Iterator[tuple[int, Day]]:
    opening = closing_before(lot_id, days.start)
    for day in range(days.start, min(days.stop, day_of(now) + 1)):
        until_s = min((day + 1) * DAY_S, second_of(now))
        events = events_between(lot_id, start_of(day), datetime.fromtimestamp(until_s, UTC))
        tallied = tally_day(day, opening, events, until_s)
        opening = tallied.closing
        yield day, tallied


def _days_of(quarters: range) -> range:
    if not quarters:
        return range(0)
    return range(quarters[0] // QUARTERS_A_DAY, quarters[-1] // QUARTERS_A_DAY + 1)


def _within(quarters: range, day: int) -> slice:
    """Which of the day's quarters are among `quarters`."""
    first = day * QUARTERS_A_DAY
    return slice(max(quarters.start - first, 0), quarters.stop - first)


def _place(tallies: Array, quarters: range, day: int, by_quarter: Array) -> None:
    part, row = by_quarter[_within(quarters, day)], max(day * QUARTERS_A_DAY - quarters.start, 0)
    tallies[row : row + len(part)] = part
