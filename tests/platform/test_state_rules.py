from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.pipeline.debouncing import Belief, debounce
from occupancy.pipeline.fusion import fuse

START = datetime(2026, 1, 1, tzinfo=UTC)
probabilities = st.floats(0, 1)


def states_after(readings, debounce_s, interval_s, start="unknown"):
    belief, states = Belief(start), []
    for index, p in enumerate(readings):
        belief = debounce(
            belief, p, START + timedelta(seconds=index * interval_s), debounce_s, interval_s
        )
        states.append(belief.state)
    return states


@given(st.lists(st.none() | probabilities, max_size=30), st.integers(0, 60), st.integers(1, 300))
def test_a_state_is_unknown_exactly_when_evidence_is_missing(readings, debounce_s, interval_s):
    states = states_after(readings, debounce_s, interval_s)
    assert [state == "unknown" for state in states] == [p is None for p in readings]


@given(
    st.sampled_from([("free", 0.99), ("occupied", 0.01)]), st.integers(0, 60), st.integers(1, 300)
)
def test_a_change_takes_the_debouncing_time_in_either_direction_and_no_longer(
    case, debounce_s, interval_s
):
    start, contrary = case
    states = states_after([contrary] * 70, debounce_s, interval_s, start)
    assert debounce_s - interval_s < states.count(start) * interval_s <= debounce_s


def test_a_reading_near_even_odds_needs_a_second_frame():
    assert states_after([0.45, 0.9, 0.45, 0.45], 10, 300, "occupied") == ["occupied"] * 3 + ["free"]


@given(st.lists(st.tuples(probabilities, st.floats(0.0025, 1)), min_size=1, max_size=5))
def test_fusion_stays_between_its_views(views):
    assert min(views)[0] - 1e-3 <= fuse(views) <= max(views)[0] + 1e-3


@pytest.mark.parametrize("weaker", [(0.4, 1.0), (0.001, 0.05)])
def test_an_unsure_or_distant_view_does_not_outvote_a_good_one(weaker):
    assert fuse([(0.97, 1.0), weaker]) > 0.8
