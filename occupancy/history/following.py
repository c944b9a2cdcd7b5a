"""Follows each slot through its state changes, and recognises parking sessions on the way."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from occupancy.vision.arrays import Array

FREE, OCCUPIED, UNKNOWN, CLOSED, ABSENT = range(5)
STATE_NAMES = ("free", "occupied", "unknown", "closed", "absent")

LONGEST_BLIP_S = 15 * 60
SHORTEST_STAY_S = 60
SHORTEST_VACANCY_S = 30
_NEVER = -(2**40)

Event = tuple[int, int, int, int, bool]
"""A state change: its second, its key, its slot, the new state, and whether a reading caused it."""


@dataclass(slots=True)
class Trail:
    """All that must be remembered about a slot to go on from here."""

    state: int = ABSENT
    last_key: int = 0
    last_seen: int = ABSENT
    """Its last state that was free or occupied."""
    lost_at: int = _NEVER
    arrived_at: int = _NEVER
    left_at: int = _NEVER
    """A departure that still has to last `SHORTEST_VACANCY_S`."""


class Follower:
    def __init__(self, opening: Array) -> None:
        """`opening` is an earlier follower's `closing`."""
        self.trails = {slot: Trail(*rest) for slot, *rest in opening.tolist()}
        self.moves: list[tuple[int, int, int, int]] = []
        """Slot, second, state before and state after."""
        self.sessions: list[tuple[int, int, int]] = []
        """Slot, the second at which it counts, and its length."""

    def follow(self, events: Iterable[Event], until_s: int) -> None:
        """`events` are in order of time."""
        for at_s, key, slot, state, is_reading in events:
            trail = self.trails.get(slot) or self.trails.setdefault(slot, Trail())
            # A change written later with an earlier time has already overruled this one.
            if key > trail.last_key:
                self._confirm_departure(slot, trail, at_s)
                _note_stay(trail, at_s, state, is_reading)
                self.moves.append((slot, at_s, trail.state, state))
                trail.state, trail.last_key = state, key
        for slot, trail in self.trails.items():
            self._confirm_departure(slot, trail, until_s - 1)

    def closing(self) -> Array:
        rows = [
            (slot, t.state, t.last_key, t.last_seen, t.lost_at, t.arrived_at, t.left_at)
            for slot, t in sorted(self.trails.items())
        ]
        return np.array(rows, np.int64).reshape(-1, 7)

    def _confirm_departure(self, slot: int, trail: Trail, now_s: int) -> None:
        if trail.left_at != _NEVER and (sure_at := trail.left_at + SHORTEST_VACANCY_S) <= now_s:
            if (stay_s := trail.left_at - trail.arrived_at) >= SHORTEST_STAY_S:
                self.sessions.append((slot, sure_at, stay_s))
            trail.arrived_at = trail.left_at = _NEVER


def no_slots() -> Array:
    return np.empty((0, 7), np.int64)


def _note_stay(trail: Trail, at_s: int, state: int, is_reading: bool) -> None:
    was_seen = trail.state <= OCCUPIED
    if state > OCCUPIED:
        if was_seen:
            trail.lost_at = at_s
        return
    is_unbroken = was_seen or at_s - trail.lost_at <= LONGEST_BLIP_S
    before, trail.last_seen = trail.last_seen, state
    if is_unbroken and state == before:
        return
    if is_unbroken and state == OCCUPIED and trail.left_at != _NEVER:
        trail.left_at = _NEVER
    elif not (is_unbroken and is_reading):
        trail.arrived_at = trail.left_at = _NEVER
    elif state == OCCUPIED:
        trail.arrived_at = at_s
    elif trail.arrived_at != _NEVER:
        trail.left_at = at_s
