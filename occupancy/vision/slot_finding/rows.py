"""What the regular spacing of a row says about its bays."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from occupancy.vision.arrays import Array
from occupancy.vision.ground import cross, rotated
from occupancy.vision.slot_finding.candidates import Candidate

_PARALLEL = 0.94
_PITCH_SLACK = 0.28
_MAX_GAP_BAYS = 3
_MAX_WIDENING = 1.6
_NEIGHBOUR_SUPPORT = 0.45
_GAP_SCORE, _NEXT_SCORE = 0.3, 0.25


def _pitches(bays: Sequence[Candidate]) -> Array:
    """(bays, bays): how many places along its row each other bay is; NaN if in another row."""
    centres = np.array([bay.centre for bay in bays])
    widths, lengths, axes = (np.array([bay.shape[part] for bay in bays]) for part in range(3))
    offsets = centres - centres[:, None]
    across = cross(axes[:, None], offsets) / ((widths + widths[:, None]) / 2)
    along = (axes[:, None] * offsets).sum(axis=-1) / lengths[:, None]
    # Angled bays are staggered along their length, by up to a width for each place.
    abreast = (np.abs(along) < 0.8 * np.abs(across)) & (np.abs(axes @ axes.T) > _PARALLEL)
    return np.where(abreast, across, np.nan)


def widened(bays: Sequence[Candidate]) -> list[Candidate]:
    """As wide as their usual spacing. A resting vehicle shows where a bay is, not how wide."""
    pitches = np.abs(_pitches(bays)) if bays else np.empty(0)
    beside = pitches[(pitches > 0.8) & (pitches < _MAX_WIDENING)]
    growth, wider = np.median(beside) - 1 if len(beside) else 0, []
    for bay in bays:
        across = rotated(bay.shape[2], np.pi / 2)
        outwards = np.outer((bay.quad - bay.centre) @ across, across)
        wider.append(Candidate(bay.quad + growth * outwards, bay.score))
    return wider


def continuations(bays: Sequence[Candidate]) -> Iterator[Candidate]:
    """The next bay beyond each end of a row."""
    for bay, pitches in zip(bays, _pitches(bays) if bays else (), strict=True):
        for ahead in (pitches, -pitches):
            behind = np.flatnonzero(np.abs(ahead + 1) < _PITCH_SLACK).tolist()
            if behind and not (np.abs(ahead - 1) < 0.5).any():
                yield Candidate(bay.quad + bay.centre - bays[behind[0]].centre, _NEXT_SCORE)


def supported(bays: Sequence[Candidate]) -> list[Candidate]:
    """Each is the surer for a neighbour on either side."""
    if not bays:
        return []
    pitches, scores = _pitches(bays), np.array([bay.score for bay in bays])
    doubts = 1 - scores
    for side in (-1, 1):
        beside = np.abs(pitches - side) < _PITCH_SLACK
        doubts *= 1 - _NEIGHBOUR_SUPPORT * (beside * scores).max(axis=1)
    return [Candidate(bay.quad, 1 - doubt) for bay, doubt in zip(bays, doubts, strict=True)]


def gaps(bays: Sequence[Candidate]) -> Iterator[Candidate]:
    """The bays that would fill a row's short gaps evenly."""
    for bay, pitches in zip(bays, _pitches(bays) if bays else (), strict=True):
        for ahead in (pitches, -pitches):
            places = np.where(ahead > 0.5, ahead, np.inf)
            if (nearest := places.min()) < _MAX_GAP_BAYS + 1.5 and abs(
                nearest - round(nearest)
            ) < _PITCH_SLACK:
                step = (bays[int(places.argmin())].centre - bay.centre) / round(nearest)
                yield from (
                    Candidate(bay.quad + n * step, _GAP_SCORE) for n in range(1, round(nearest))
                )


def in_rows(bays: Sequence[Candidate]) -> list[list[Candidate]]:
    """Rows from far to near, each from left to right, or from far to near if it runs that way."""
    if not bays:
        return []
    count, numbers = connected_components(coo_array(np.abs(_pitches(bays)) < 1.5), directed=False)
    rows = [
        [bays[i] for i in np.flatnonzero(numbers == number).tolist()] for number in range(count)
    ]
    for row in rows:
        wide, deep = np.ptp([bay.centre for bay in row], axis=0)
        row.sort(key=lambda bay: bay.centre[0] if wide >= deep else -bay.centre[1])
    return sorted(
        rows, key=lambda row: (-round(np.mean([b.centre[1] for b in row]) / 3), row[0].centre[0])
    )


def row_name(number: int) -> str:
    """A to Z, then AA, from 0."""
    before, letter = divmod(number, 26)
    return (row_name(before - 1) if before else "") + chr(ord("A") + letter)
