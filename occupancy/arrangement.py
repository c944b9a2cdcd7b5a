"""Places slots on a level's map from the image, until they have a place on its plan."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from occupancy.vision.arrays import Outline
from occupancy.vision.outlines import area_of

_SLOT_AREA_M2 = 12.5
_GAP_M = 5.0


class Seen(NamedTuple):
    slot: int
    viewpoint: int
    outline_px: Outline


def arrange(placed: dict[int, Outline], seen: Iterable[Seen]) -> dict[int, Outline]:
    """Outlines in metres: the `placed` ones, and below them a block for each viewpoint's others."""
    outlines = dict(placed)
    blocks: dict[int, dict[int, Outline]] = defaultdict(dict)
    for slot, viewpoint, outline_px in seen:
        blocks[viewpoint][slot] = outline_px
    for block in blocks.values():
        if not (unplaced := {slot: o for slot, o in block.items() if slot not in outlines}):
            continue
        scale = np.sqrt(_SLOT_AREA_M2 / np.median([area_of(o) + 1 for o in unplaced.values()]))
        origin = np.concatenate(list(unplaced.values())).min(axis=0)
        left = min((o[:, 0].min() for o in outlines.values()), default=0)
        top = max((o[:, 1].max() + _GAP_M for o in outlines.values()), default=0)
        outlines |= {slot: (o - origin) * scale + (left, top) for slot, o in unplaced.items()}
    return outlines
