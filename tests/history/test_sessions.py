import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.history.clock import DAY_S
from occupancy.history.following import STATE_NAMES, Follower, no_slots
from occupancy.history.tallies import SESSIONS, tally_day


def stays_in(story):
    """`story` has a state and a second for each change; `!` marks one that is not a reading."""
    events = []
    for key, part in enumerate(story.split(", "), 1):
        state, second = part.split()
        code = STATE_NAMES.index(state.rstrip("!"))
        events.append((int(second), key, 7, code, not state.endswith("!")))
    follower = Follower(no_slots())
    follower.follow(events, DAY_S)
    return [stay_s for *_, stay_s in follower.sessions]


@pytest.mark.parametrize(
    ("story", "stays"),
    [
        ("free 0, occupied 100, free 700, occupied 800, free 2000", [600, 1200]),
        ("free 0, occupied 100", []),
        ("occupied 0, free 700", []),
        ("free 0, occupied 100, free 159", []),
        ("free 0, occupied 100, unknown! 300, occupied 1200, free 2000", [1900]),
        ("free 0, occupied 100, unknown! 300, occupied 1201, free 2000", []),
        ("free 0, occupied 100, unknown! 300, closed! 900, occupied 1500, free 2000", []),
        ("free 0, occupied 100, unknown! 300, free 400", [300]),
        ("free 0, unknown! 100, occupied 5000, free 6000", []),
        ("free 0, unknown! 100, occupied 110, free 125", []),
        ("free 0, occupied 100, unknown! 300, free 310, occupied 325, free 900", [800]),
        ("free 0, occupied 100, free! 700", []),
        ("free 0, occupied! 100, free 700", []),
        ("free 0, occupied 100, free 700, occupied! 710, free 900", [800]),
        ("free 0, occupied 100, free 700, unknown! 705", [600]),
    ],
)
def test_what_counts_as_a_session(story, stays):
    assert stays_in(story) == stays


@given(
    st.lists(st.tuples(st.integers(0, 7200), st.integers(1, 3), st.integers(0, 4)), max_size=40),
    st.integers(1, 3600),
)
def test_days_in_turn_agree_with_a_count_of_every_second(changes, until_s):
    """The changes lie around midnight, in any order of writing."""
    start_s, until_s = DAY_S - 3600, DAY_S + until_s
    written = [(start_s + at, key, *what, True) for key, (at, *what) in enumerate(changes, 1)]
    states = np.full((4, 2 * DAY_S), 4, np.int8)
    for at_s, _, slot, state, _ in written:
        states[slot, at_s:until_s] = state
    events = sorted(event for event in written if event[0] < until_s)
    first = tally_day(0, no_slots(), [e for e in events if e[0] < DAY_S], DAY_S)
    second = tally_day(1, first.closing, [e for e in events if e[0] >= DAY_S], until_s)
    tallies = np.concatenate([first.by_quarter, second.by_quarter])
    for state in range(4):
        assert (tallies[:, state] == (states == state).reshape(4, -1, 900).sum((0, 2))).all()
    at_once = Follower(no_slots())
    at_once.follow(events, until_s)
    assert tallies[:, SESSIONS].sum() == len(at_once.sessions)
