import copy
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.editor import proposing
from occupancy.models import Slot
from occupancy.vision.errors import BadInput
from occupancy.vision.ground import GroundCamera
from occupancy.vision.legibility import slot_warnings
from occupancy.vision.outline_repair import crosses_itself, repaired_slot
from occupancy.vision.outlines import Outlines, box_outline
from tests.platform import test_odd_input
from tests.support import lot
from tests.support.platform import Installed


def box(left, top, side=0.08):
    return box_outline(left, top, left + side, top + side).round(4).tolist()


TANGLE = [[0.1, 0.1], [0.3, 0.1], [0.1, 0.3], [0.2, 0.35], [0.3, 0.3]]


class Editor:
    """One person's open editor."""

    def __init__(self, client, installed, viewpoint=None):
        self.client = client
        self.url = f"{installed.api}/viewpoints/{(viewpoint or installed.viewpoint).pk}/drawing/"
        self.base = client.get(self.url).json()
        self.draft = copy.deepcopy(self.base)
        self.slots = {slot["id"]: slot for slot in self.draft["slots"]}

    def add(self, name, polygon):
        self.draft["slots"].append({"id": name, "polygon": polygon})

    def save(self, **options):
        edit = {"base": self.base, "draft": self.draft, **options}
        return self.client.patch(self.url, edit, format="json")


@pytest.fixture
def editor(installed, admin):
    return lambda viewpoint=None: Editor(admin, installed, viewpoint)


def test_an_edited_slot_keeps_its_history_and_labels(installed, editor):
    installed.show(lot.frame())
    keys, labels = dict(Slot.objects.values_list("name", "pk")), installed.slot("A1").labels.count()
    me = editor()
    me.slots["A1"] |= {"id": "A2", "kind": "ev", "polygon": box(0, 0)}
    me.slots["A2"]["id"] = "A1"
    assert me.save().json()["notes"] == []
    assert (installed.slot("A2").pk, installed.slot("A2").kind) == (keys["A1"], "ev")
    assert installed.history("A2") == [("occupied", "reading"), ("unknown", "edit")]
    assert installed.slot("A2").labels.count() == labels > 0
    assert installed.states() == lot.states() | {"A1": "free", "A2": "unknown"}


def test_two_people_saving_at_once_lose_nothing(editor):
    kim, sam = editor(), editor()
    kim.slots["A1"]["polygon"], sam.slots["A1"]["id"] = box(0, 0), "Z9"
    kim.slots["A2"]["polygon"], sam.slots["A3"]["kind"] = None, "ev"
    for person, top in (kim, 0.2), (sam, 0.4):
        person.add("C1", box(0, top))
        person.draft["no_parking"].append(box(0.9, top))
        person.draft["masks"].append(box(0.8, top))
    kim.draft["area"] = box(0, 0, 0.9)
    kim.save()
    assert "yours is now C1 (2)" in sam.save().json()["notes"][0]
    now = editor()
    polygons = {name: now.slots[name]["polygon"] for name in ("Z9", "C1", "C1 (2)")}
    assert polygons == {"Z9": box(0, 0), "C1": box(0, 0.2), "C1 (2)": box(0, 0.4)}
    assert ("A2" in now.slots, now.slots["A3"]["kind"]) == (False, "ev")
    assert now.base["no_parking"] == [box(0.9, 0.2), box(0.9, 0.4)]
    assert (len(now.base["masks"]), now.base["area"]) == (2, box(0, 0, 0.9))


def test_saving_twice_adds_nothing_twice(editor):
    me = editor()
    me.add("C1", box(0, 0))
    me.draft["no_parking"].append(box(0.9, 0))
    assert me.save().json() == me.save().json()


@pytest.mark.parametrize("theirs", [box(0, 0), None])
@pytest.mark.parametrize("winner", ["mine", "theirs"])
def test_a_clash_is_named_and_saves_nothing_until_settled(installed, editor, theirs, winner):
    kim, sam = editor(), editor()
    kim.slots["A1"]["polygon"], sam.slots["A1"]["polygon"] = theirs, box(0, 0.2)
    sam.slots["B1"]["kind"] = "ev"
    kim.save()
    refusal = sam.save()
    assert (refusal.status_code, installed.slot("B1").kind) == (409, "standard")
    assert "A1" in refusal.json()["detail"]
    sam.save(on_conflict=winner)
    outline = editor().slots.get("A1", {}).get("polygon")
    assert outline == (box(0, 0.2) if winner == "mine" else theirs)
    assert (installed.slot("B1").kind, Slot.objects.count()) == ("ev", 12)


def test_a_linked_slot_counts_once_and_is_archived_with_its_last_outline(installed, editor):
    roof = installed.add_camera("Roof", {"slots": []}).viewpoints.get()
    linking = editor(roof)
    linking.slots["A1"]["polygon"] = box(0.5, 0.5)
    linking.save()
    for viewpoint, left in (None, 12), (roof, 11):
        removing = editor(viewpoint)
        removing.slots["A1"]["polygon"] = None
        removing.save()
        assert len(installed.states()) == left


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda me: me.add("C1", [[0, 0], [0.1, 0.1], [0.2, 0.2]]),
            "slot C1: the outline encloses",
        ),
        (lambda me: me.draft["no_parking"].append(TANGLE), "zone 1: the outline crosses itself"),
        (lambda me: me.slots["A1"].update(id="A2"), "2 slots would be named 'A2'"),
        (lambda me: me.slots["A1"].update(level=999), "no such level"),
    ],
)
def test_a_bad_drawing_is_named_and_changes_nothing(editor, spoil, cause):
    me = editor()
    me.slots["B1"]["polygon"] = None
    spoil(me)
    assert cause in me.save().json()["detail"]
    assert editor().base == me.base


def test_another_lots_slot_cannot_be_taken(editor):
    foreign, me = Installed("other").slot("A1"), editor()
    me.base["slots"].append({"key": foreign.pk, "id": "X", "polygon": None})
    me.draft["slots"].append({"key": foreign.pk, "id": "X", "polygon": box(0, 0)})
    assert me.save(on_conflict="mine").status_code == 400
    assert Slot.objects.get(pk=foreign.pk).name == "A1"


def test_a_thousand_slots_save_in_few_queries(editor, django_assert_max_num_queries):
    me = editor()
    for number in range(1000):
        me.add(f"N{number}", box(number % 40 / 40, number // 40 / 25, 0.02))
    with django_assert_max_num_queries(60):
        assert len(me.save().json()["drawing"]["slots"]) == 1012


@given(st.lists(st.tuples(*[st.integers(0, 20).map(lambda n: n / 20)] * 2), min_size=3, max_size=9))
def test_any_corners_are_repaired_or_refused(corners):
    try:
        outline = repaired_slot(corners)
    except BadInput:
        assert np.linalg.matrix_rank(np.subtract(corners, corners[0]), tol=1e-9) < 2
    else:
        assert not crosses_itself(outline)
        assert set(map(tuple, outline.tolist())) <= set(corners)


def test_the_preview_reads_unsaved_outlines_and_says_what_is_wrong(installed, admin):
    installed.show(lot.frame())
    a1, a2, a3 = (polygon.tolist() for polygon in lot.OUTLINES.polygons[:3])
    slots = [a1, a2, a3, a3, box(0, 0, 0.01), box(0.98, 0.5), box(0, 0.9), TANGLE, [[0, 0]] * 3]
    sketch = {"slots": slots, "zones": [TANGLE], "masks": [box(0, 0.88, 0.1)]}
    url = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/preview/"
    found = admin.post(url, sketch, format="json").json()
    assert found["slots"][0]["p_occupied"] > 0.5 > found["slots"][1]["p_occupied"]
    words = ["None", "None", "over another", "over another", "small", "outside", "mask", "crosses"]
    for word, slot in zip(words, found["slots"], strict=False):
        assert word in str(slot["warning"])
    assert "no area" in found["slots"][-1]["fault"]
    assert "crosses" in found["zones"][0]["fault"]


@pytest.mark.parametrize(("height_m", "hidden"), [(2.5, {1, 2, 3}), (25, set())])
def test_a_low_camera_is_warned_that_cars_hide_those_behind(height_m, hidden):
    tilt = np.arctan(20 / height_m)
    camera = GroundCamera(aspect=0.75, focal=2, tilt=(tilt, 0), height_m=height_m)
    bays = [box_outline(-2.5, y, 2.5, y + 2.5) for y in (15, 17.5, 20, 22.5)]
    warnings = slot_warnings(Outlines([camera.to_image(b) for b in bays]), (1600, 1200), [], camera)
    assert {index for index, text in warnings.items() if "hide" in text} == hidden


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("patch", "parking-settings/", {"grace_s": 1, "finds_vehicles": True, "parking_rules": {}}),
        ("put", "viewpoints/{viewpoint}/calibration/", {"slot_width_m": 2, "points": []}),
        ("patch", "viewpoints/{viewpoint}/drawing/", {"base": {}, "draft": {}}),
        ("post", "viewpoints/{viewpoint}/preview/", {"slots": [], "zones": [], "masks": []}),
        ("patch", "levels/{level}/plan/", {"slots": [], "cameras": [], "underlay_box": None}),
    ],
)
def test_odd_values_crash_nothing(installed, client_of, method, path, body):
    check = test_odd_input.test_odd_values_are_accepted_or_refused_clearly
    check(installed, client_of, method, path, body)


def test_a_search_sees_frames_from_the_whole_time_that_a_view_had_no_slots(installed, admin):
    camera = installed.add_camera("Roof", {"slots": []})
    viewpoint = camera.viewpoints.get()
    url = f"{installed.api}/viewpoints/{viewpoint.pk}/proposals/"
    assert "no recent frame" in admin.post(url).json()["detail"]
    for minute in range(0, 240, 4):
        installed.show(lot.frame(), 60 * minute, camera)
    viewpoint.refresh_from_db()
    times = [at for at, _ in proposing._samples(viewpoint)]
    assert (len(times), times[0]) == (12, installed.start)
    assert np.diff(times).max() < timedelta(minutes=45)
