import random
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from scipy.stats import chisquare

from occupancy.desk.audits import draw
from occupancy.models import AuditSample
from tests.desk.conftest import frame, without
from tests.support import lot
from training.learning.scores import wilson_interval

DAY = timedelta(days=1)


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


def test_draws_are_even_over_slots_and_time_and_in_no_order():
    draws = draw(list(range(10)), 6000, DAY)
    cells = Counter((slot, int(at / DAY * 6)) for slot, at in draws)
    assert len(cells) == 60
    assert chisquare(list(cells.values())).pvalue > 0.01
    assert abs(np.corrcoef([at / DAY for _, at in draws], range(6000))[0, 1]) < 0.05


def test_the_interval_holds_when_all_errors_are_two_cars_parked_all_day():
    covered = 0
    for _ in range(400):
        right = sum(slot > 1 for slot, _ in draw(list(range(20)), 200, DAY))
        low, high = wilson_interval(right, 200)
        covered += low <= 0.9 <= high
    assert 0.92 < covered / 400 < 0.98


def test_a_blind_review_scores_the_model_and_not_its_corrections(
    installed, manager, misread, correct
):
    misread |= {"A1": 0.01, "A2": 0.99}
    installed.show(frame())
    correct("A1", "occupied")
    manager.post(f"{installed.api}/slots/close/", {"slots": ["B1"]}, format="json")
    audit = manager.post(f"{installed.api}/audits/", {"hours": 0}, format="json").json()
    url = f"{installed.api}/audits/{audit['key']}"
    samples = manager.get(f"{url}/samples/").json()
    assert {sample["reading"] for sample in samples} == {None}
    truth = lot.states() | {"B3": "cannot_tell"}
    for sample in samples:
        at = f"{url}/samples/{sample['key']}"
        assert manager.get(f"{at}/picture/").content[:2] == b"\xff\xd8"
        manager.put(f"{at}/answer/", {"answer": truth[sample["slot"]]}, format="json")
    found = manager.get(f"{url}/").json()["findings"]
    assert [found[n] for n in ("drawn", "no_reading", "cannot_tell", "to_review")] == [12, 1, 1, 0]
    assert found["accuracy"]["interval"] == pytest.approx([0.490, 0.943], abs=1e-3)
    shares = "accuracy", "false_free", "false_occupied", "wrong_when_free"
    assert [(found[n]["count"], found[n]["of"]) for n in shares] == [(8, 10), *[(1, 5)] * 3]
    assert manager.put(f"{at}/answer/", {"answer": None}, format="json").json()["reading"] is None
    assert manager.get(f"{url}/").json()["findings"]["to_review"] == 1


def test_each_draw_is_taken_at_its_own_moment_and_none_from_an_outage(installed, manager):
    installed.show(frame())
    manager.post(f"{installed.api}/audits/", {"hours": 1, "size": 300}, format="json")
    due = dict(AuditSample.objects.values_list("pk", "due_at"))
    shown = {90: lot.SOME, 180: without("A1", "A3"), 1800: lot.SOME}
    for second, cars in shown.items():
        installed.show(frame(cars, noise=second), second)
    for sample in AuditSample.objects.select_related("slot"):
        moment = (due[sample.pk] - installed.start).total_seconds()
        second = next((each for each in shown if 0 <= each - moment <= 100), None)
        assert sample.taken_at == (second and installed.at(second))
        assert sample.reading == (lot.states(shown[second])[sample.slot.name] if second else "")
        assert (sample.due_at is None) == (moment <= 1800)
    assert AuditSample.objects.exclude(reading="").count() > 10
