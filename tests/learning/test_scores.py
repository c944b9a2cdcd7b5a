from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.holdout import Candidate, new_test_frames
from training.learning.scores import Confusion, verdict, wilson_interval


def test_scores_of_a_known_table():
    truth = np.array([1, 1, 1, 1, 0, 0, 0, 0])
    score = Confusion.of(truth, np.array([0.9, 0.9, 0.5, 0.1, 0.1, 0.1, 0.1, np.nan])).summary()
    assert [score[key] for key in ("accuracy", "f1", "false_free_rate", "unknown")] == [
        0.75,
        0.75,
        0.25,
        1,
    ]
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(20, 20)[0] == pytest.approx(0.8389, abs=1e-4)


@pytest.mark.parametrize(
    ("labels", "fixed", "broken", "expected"),
    [
        (100, 4, 0, "better"),
        (100, 5, 3, "no_clear_difference"),
        (100, 0, 0, "no_clear_difference"),
        (100, 1, 9, "worse"),
        (48, 20, 0, "too_little_evidence"),
    ],
)
def test_a_verdict_needs_more_than_chance(labels, fixed, broken, expected):
    truth = np.arange(labels) % 2
    new, old = truth.astype(float), truth.astype(float)
    old[:fixed], new[labels - broken :] = 1 - old[:fixed], 1 - new[labels - broken :]
    assert verdict(truth, new, old) == expected


def test_labels_of_one_state_prove_nothing():
    assert verdict(np.ones(500), np.ones(500), np.zeros(500)) == "too_little_evidence"


def frames_on(*days):
    return [Candidate(key, day and date(2026, 3, day), 10, "") for key, day in enumerate(days)]


def test_the_latest_day_is_held_out_whole_or_else_the_latest_frames():
    assert new_test_frames(frames_on(1, 1, 1, 2, 2, 3, 3, 3)) == {5, 6, 7}
    assert new_test_frames(frames_on(*[1] * 8)) == new_test_frames(frames_on(*[None] * 8)) == {6, 7}
    assert new_test_frames(frames_on(1)) == set()


@given(
    st.lists(
        st.tuples(
            st.none() | st.dates(date(2026, 3, 1), date(2026, 3, 5)),
            st.integers(1, 99),
            st.sampled_from(["", "train"]),
        )
    )
)
def test_a_frame_once_trained_on_is_never_tested_on_and_most_labels_still_train(rows):
    frames = [Candidate(key, *row) for key, row in enumerate(rows)]
    chosen = [frames[key] for key in new_test_frames(frames)]
    assert all(frame.split == "" for frame in chosen)
    assert sum(frame.labels for frame in chosen) <= 0.55 * sum(frame.labels for frame in frames)
