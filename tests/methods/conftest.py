from datetime import datetime, timedelta

import pytest

from tests.support import lot
from training.formats.dataset import LabelledFrame, SlotLabel
from training.learning.methods.slots import Slots

OTHERS = tuple(name for name in lot.NAMES if name not in lot.SOME)


def labelled_frame(occupied, seconds=0, labelled=True, data=None):
    labels = [
        SlotLabel(name in occupied if labelled else None, outline, name)
        for name, outline in zip(lot.NAMES, lot.OUTLINES.polygons, strict=True)
    ]
    taken_at = datetime(2026, 3, 1) + timedelta(seconds=seconds)
    return LabelledFrame(
        f"{seconds}", lambda: data or lot.frame(occupied), labels, "Gate", taken_at
    )


@pytest.fixture(scope="session")
def slots():
    """Every slot changes between two frames, and a third frame has no labels."""
    frames = [labelled_frame(lot.SOME), labelled_frame(OTHERS, 300)]
    return Slots.of([*frames, labelled_frame(lot.SOME[:2], 600, labelled=False)])
