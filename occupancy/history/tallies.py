"""Sums a day's events by slot and quarter hour."""

import io
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from occupancy.history.clock import DAY_S, QUARTER_S, QUARTERS_A_DAY
from occupancy.history.following import ABSENT, OCCUPIED, Event, Follower
from occupancy.vision.arrays import Array

# A tally's columns: the seconds spent in each of the four states, and then these.
SESSIONS, DWELL_S = 4, 5
SLOT_COLUMNS = 6
# The whole lot's tally goes on with counts at the quarter's start, and sessions by length.
FREE_AT_START, OCCUPIED_AT_START, FIRST_DWELL_BIN = 6, 7, 8
DWELL_BINS_MIN = (0, 15, 30, 60, 120, 240, 480, 1440)
LOT_COLUMNS = FIRST_DWELL_BIN + len(DWELL_BINS_MIN)
_HEADER_TEXT_AT = 10


class Day(NamedTuple):
    by_quarter: Array
    """(quarters, LOT_COLUMNS)"""
    by_slot: Array
    """(slots, 1 + SLOT_COLUMNS), with the slot's key first."""
    closing: Array
    """The follower's memory at the day's end."""
    by_slot_and_quarter: Array
    """(slots, quarters, SLOT_COLUMNS)"""


def tally_day(day: int, opening: Array, events: Iterable[Event], until_s: int) -> Day:
    """`until_s` is the day's end, or now if that is earlier."""
    start_s, follower = day * DAY_S, Follower(opening)
    follower.follow(events, until_s)
    closing = follower.closing()
    keys, moves = closing[:, 0], follower.moves
    if until_s < start_s + DAY_S:
        moves = moves + [(key, until_s, state, ABSENT) for key, state in closing[:, :2].tolist()]

    # A move flips the state for the rest of its own quarter, and for all of every later one.
    slots, at_s, before, after = np.array(moves, np.int64).reshape(-1, 4).T
    rows, (quarters, into_s) = keys.searchsorted(slots), np.divmod(at_s - start_s, QUARTER_S)
    flips = np.zeros((len(keys), QUARTERS_A_DAY + 1, ABSENT + 1), np.int32)
    flips[keys.searchsorted(opening[:, 0]), 0, opening[:, 1]] = 1
    seconds = np.zeros_like(flips[:, 1:])
    for states, sign in ((before, -1), (after, 1)):
        np.add.at(flips, (rows, quarters + 1, states), sign)
        np.add.at(seconds, (rows, quarters, states), sign * (QUARTER_S - into_s))
    at_start = flips[:, :-1].cumsum(1, np.int32)
    detail = np.zeros((len(keys), QUARTERS_A_DAY, SLOT_COLUMNS), np.int32)
    detail[..., :ABSENT] = (seconds + QUARTER_S * at_start)[..., :ABSENT]

    slots, at_s, stays_s = np.array(follower.sessions, np.int64).reshape(-1, 3).T
    rows, quarters = keys.searchsorted(slots), (at_s - start_s) // QUARTER_S
    np.add.at(detail[..., SESSIONS], (rows, quarters), 1)
    np.add.at(detail[..., DWELL_S], (rows, quarters), stays_s)

    by_quarter = np.zeros((QUARTERS_A_DAY, LOT_COLUMNS), np.int64)
    by_quarter[:, :SLOT_COLUMNS] = detail.sum(0)
    by_quarter[:, FREE_AT_START:FIRST_DWELL_BIN] = at_start.sum(0)[:, : OCCUPIED + 1]
    bins = np.digitize(stays_s / 60, DWELL_BINS_MIN) - 1
    np.add.at(by_quarter, (quarters, FIRST_DWELL_BIN + bins), 1)
    by_slot = np.column_stack([keys, np.einsum("sqc->sc", detail)]).astype(np.int32)
    return Day(by_quarter, by_slot, closing, detail)


def packed(array: Array) -> bytes:
    np.save(file := io.BytesIO(), array)
    return zlib.compress(file.getvalue(), 1)


def unpacked(data: bytes | memoryview) -> Array:
    """Read-only. `np.load` would spend most of a report's time parsing the same header again."""
    whole = zlib.decompress(data)
    header = whole[: whole.index(b"\n", _HEADER_TEXT_AT) + 1]
    shape, is_fortran, dtype = _described(header)
    values = np.frombuffer(whole, dtype, offset=len(header))
    return values.reshape(shape, order="F" if is_fortran else "C")


@lru_cache(256)
def _described(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    np.lib.format.read_magic(file := io.BytesIO(header))
    return np.lib.format.read_array_header_1_0(file)
