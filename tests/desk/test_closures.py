from datetime import timedelta

from occupancy.desk.closures import reopen_due_slots
from occupancy.desk.timeline import timeline_of
from tests.desk.conftest import frame, without
from tests.support import lot

ROW = lot.NAMES[:6]


def test_a_row_closes_until_its_time_and_then_reads_again(installed, manager):
    installed.show(frame())
    body = {"slots": ROW, "until": installed.at(60)}
    assert manager.post(f"{installed.api}/slots/close/", body, format="json").status_code == 204
    url = f"{installed.api}/slots/{installed.slot('A1').pk}/"
    manager.patch(url, {"closed_until": None}, format="json")
    reopen_due_slots(installed.at(59))
    assert installed.states(59) == lot.states() | dict.fromkeys(ROW, "closed")
    reopen_due_slots(installed.at(60))
    assert installed.states(60) == lot.states() | {"A1": "closed"}
    manager.post(f"{installed.api}/slots/reopen/", {"slots": ROW}, format="json")
    assert installed.states() == lot.states()


def test_reopening_by_hand_forgets_the_end_time(installed, manager):
    url = f"{installed.api}/slots/{installed.slot('A1').pk}/"
    assert manager.patch(url, {"closed_until": installed.at(60)}, format="json").json()["is_closed"]
    for is_closed in (False, True):
        manager.patch(url, {"is_closed": is_closed}, format="json")
    reopen_due_slots(installed.at(100))
    assert installed.states()["A1"] == "closed"


def test_a_bad_closure_closes_nothing_and_says_why(installed, manager):
    for body, cause in (
        ({"slots": ["A1", "Z9"]}, "no slot Z9"),
        ({"slots": ["A1"], "until": installed.at(-1)}, "next ten years"),
    ):
        refusal = manager.post(f"{installed.api}/slots/close/", body, format="json")
        assert cause in refusal.json()["detail"]
    assert "closed" not in installed.states().values()


def test_a_stay_counts_across_an_outage_and_ends_where_the_evidence_does(installed, client_of):
    for second, picture in (
        (-400, frame(without("A1"))),
        (-370, frame()),
        (-340, lot.black_frame()),
        (-290, frame(noise=1)),
    ):
        installed.show(picture, second)
    slot = installed.slot("A1")
    then = timeline_of(slot, timedelta(seconds=100), installed.at(-260))
    assert (then["taken_since"], then["unseen_s"]) == (installed.at(-370), 50)
    assert [(s.state, (s.end - s.start).seconds) for s in then["spans"]] == [
        ("occupied", 20),
        ("unknown", 50),
        ("occupied", 30),
    ]
    now = client_of("viewer").get(f"{installed.api}/slots/{slot.pk}/timeline/").json()
    assert (now["taken_since"], now["spans"][-1]["cause"]) == (None, "camera_silent")
