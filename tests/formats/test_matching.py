import pytest

from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import box_outline
from training.formats.dataset import SlotLabel
from training.formats.matching import SlotMatcher

NAMES = ["Süd 3", "007", "12", "b1", "B1"]
OUTLINES = {name: box_outline(i / 5, 0.1, (i + 1) / 5, 0.5) for i, name in enumerate(NAMES)}


def slot_of(name, outline=None):
    return SlotMatcher(OUTLINES).match(SlotLabel(True, outline, name)).slot


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("su\u0308d\xa03", "Süd 3"), ("7", "007"), ("12,0", "12"), ("1.2E+01", "12"), ("B1", "B1")],
)
def test_a_name_matches_however_a_spreadsheet_respelt_it(typed, meant):
    assert slot_of(typed) == meant


def test_a_name_that_fits_two_slots_is_not_guessed():
    with pytest.raises(BadInput, match="could be slot 'b1' or 'B1'"):
        slot_of("\uff221")


def test_nor_is_one_with_what_may_be_a_separator_of_thousands():
    with pytest.raises(BadInput, match="no slot"):
        slot_of("12,000")


def test_another_cameras_name_gives_way_to_geometry():
    assert slot_of("12", OUTLINES["Süd 3"] + 0.01) == "Süd 3"
    assert slot_of("12", box_outline(0.4, 0.7, 0.6, 0.9)) == ""
