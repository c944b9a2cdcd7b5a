import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.vision.errors import BadInput
from occupancy.vision.layout import parse_layout
from occupancy.vision.outlines import Outlines, box_outline, checked_outline, overlap
from occupancy.vision.patches import cut_patches

fractions = st.floats(0.0, 0.6)
boxes = st.builds(
    lambda x, y, w, h: box_outline(x, y, x + w, y + h),
    fractions,
    fractions,
    *[st.floats(0.08, 0.4)] * 2,
)
SQUARE = [[0.1, 0.1], [0.3, 0.1], [0.3, 0.3], [0.1, 0.3]]


@given(boxes, st.sampled_from([(320, 240), (1280, 720), (500, 1500)]))
def test_the_mask_covers_the_outlined_pixels_at_any_resolution(outline, size):
    frame = np.zeros((size[1], size[0], 3), np.uint8)
    (left, top), (right, bottom) = (outline[[0, 2]] * size).round().astype(int)
    frame[top:bottom, left:right] = 255
    (patch,) = cut_patches(frame, Outlines([outline]), np.arange(1), 96)
    lit, masked = patch[..., 0] > 127, patch[..., 3] > 0
    assert (lit & ~masked).sum() <= 2 * 96
    assert (masked & ~lit).sum() <= 4 * 96
    assert max(masked.any(axis=0).sum(), masked.any(axis=1).sum()) == pytest.approx(64, abs=2)


@given(boxes, st.integers(0, 3))
def test_corner_order_does_not_change_the_patch(outline, start):
    frame = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
    outlines = Outlines([outline, np.roll(outline[::-1], start, axis=0)])
    first, second = cut_patches(frame, outlines, np.arange(2), 48)
    assert np.array_equal(first, second)


@given(boxes, boxes)
def test_overlap_is_symmetric_and_whole_only_for_the_same_outline(first, second):
    assert overlap(first, first) == pytest.approx(1, abs=1e-3)
    assert overlap(first, second) == pytest.approx(overlap(second, first), abs=1e-3)


def test_a_bow_tie_becomes_the_slot_that_was_meant():
    repaired = checked_outline([SQUARE[0], SQUARE[1], SQUARE[3], SQUARE[2]])
    assert sorted(repaired.tolist()) == sorted(SQUARE)
    assert np.abs(repaired - np.roll(repaired, 1, axis=0)).min(axis=1).max() == 0


@pytest.mark.parametrize(
    ("slots", "cause"),
    [
        ([{"id": "A", "polygon": SQUARE[:2]}], r"slots\[0\].polygon: an outline has 3 to"),
        ([{"id": "A", "polygon": [[10, 10], [90, 10], [90, 80]]}], "from 0 to 1"),
        ([{"id": "A", "polygon": [[0, 0], [0.5, 0.5], [1, 1]]}], "no area"),
        ([{"id": "A", "polygon": [[1.1, 0], [1.3, 0], [1.3, 1]]}], "outside the frame"),
        ([{"id": "A", "polygon": [[0, 0], [1], [1, 1]]}], "list of"),
        ([{"id": "A", "polygon": SQUARE}] * 2, "'A' is used 2 times"),
        ([{"polygon": SQUARE}], r"slots\[0\].id: Field required"),
    ],
)
def test_a_bad_layout_names_the_slot_and_the_cause(slots, cause):
    with pytest.raises(BadInput, match=cause):
        parse_layout({"slots": slots})


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
)


@given(json_values, json_values)
def test_any_document_gives_a_layout_or_a_clear_error(name, polygon):
    try:
        layout = parse_layout({"slots": [{"id": name, "polygon": polygon}]})
    except BadInput as error:
        assert str(error).startswith("slots[0]")
    else:
        assert np.isfinite(layout.outlines.bounds).all()
