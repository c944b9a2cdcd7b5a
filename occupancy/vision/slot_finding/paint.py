"""Bays from painted lines in a view from above, after Bhaskar et al.

Peaks of the Radon transform give lines; parallel pairs of their segments give bays, which
orthogonal lines confirm and divide.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image

PX_PER_M = 14
_LINE_PX = 3
_MIN_CONTRAST = 7
_DIRECTIONS, _APART_DEG = 4, 9
_WIDTHS_M, _USUAL_LENGTH_M, _MIN_LENGTH_M = (1.95, 3.5), 5.0, 3.2
_KERB_LENGTHS_M, _KERB_WIDTHS_M = (4.8, 7.0), (1.7, 2.9)
_BRIDGED_M = 1.3


class Segment(NamedTuple):
    """Nearly upright, in the pixels of the turned view."""

    top: Array
    bottom: Array

    @property
    def length_m(self) -> float:
        return float(self.bottom[1] - self.top[1]) / PX_PER_M

    def at(self, y: float) -> Array:
        return self.top + (self.bottom - self.top) * (y - self.top[1]) / (
            self.bottom[1] - self.top[1]
        )


def painted_bays(top_view: Image, ground: Image) -> Array:
    """Quads (count, 4, 2) in pixels. `ground` is zero where a vehicle or nothing is seen."""
    brightest = top_view.max(axis=2)
    quads = []
    for angle in _line_directions(brightest, ground):
        turn, size = _turning(brightest.shape, angle)
        turned = cv2.warpAffine(brightest, turn, size, borderMode=cv2.BORDER_REPLICATE)
        seen = cv2.warpAffine(ground, turn, size, flags=cv2.INTER_NEAREST)
        upright, level = (
            cv2.bitwise_and(_ridges(turned), seen),
            cv2.bitwise_and(cv2.transpose(_ridges(cv2.transpose(turned))), seen),
        )
        back = cv2.invertAffineTransform(turn)
        quads += [q @ back[:, :2].T + back[:, 2] for q in _paired(_segments(upright), level)]
    return np.array(quads).reshape(-1, 4, 2)


def _ridges(grey: Image) -> Image:
    """255 on thin upright lines that are brighter than the ground on both sides."""
    smooth = cv2.blur(grey, (1, 7))
    sides = cv2.max(np.roll(smooth, _LINE_PX, axis=1), np.roll(smooth, -_LINE_PX, axis=1))
    return cv2.threshold(cv2.subtract(smooth, sides), _MIN_CONTRAST, 255, cv2.THRESH_BINARY)[1]


def _line_directions(grey: Image, ground: Image) -> list[float]:
    """The angles at which the Radon transform of the edges has the most, and highest, peaks."""
    edges = cv2.bitwise_and(cv2.Canny(cv2.GaussianBlur(grey, (3, 3), 0), 25, 60), ground)
    peaks = cv2.HoughLinesWithAccumulator(edges, 1, math.pi / 180, 3 * PX_PER_M)
    if peaks is None:
        return []
    _, angles, votes = peaks.reshape(-1, 3).T
    degrees = np.degrees(angles).round().astype(int) % 180
    strengths = np.array([np.sort(votes[degrees == d])[-25:].sum() for d in range(180)])
    chosen: list[float] = []
    while len(chosen) < _DIRECTIONS and strengths.any():
        chosen.append(best := int(strengths.argmax()))
        strengths[np.arange(best - _APART_DEG, best + _APART_DEG + 1) % 180] = 0
    # A row's dividers are short, and may be known only by the long line across their ends.
    across = [(angle + 90) % 180 for angle in chosen[:2]]
    return [*chosen, *(a for a in across if min(abs((a - c + 90) % 180 - 90) for c in chosen) > 4)]


def _turning(shape: tuple[int, ...], angle: float) -> tuple[Array, tuple[int, int]]:
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners = np.array([[0, 0], [shape[1], 0], [0, shape[0]], shape[::-1]]) @ turn[:, :2].T
    turn[:, 2] = -corners.min(axis=0)
    width, height = np.ptp(corners, axis=0).astype(int).tolist()
    return turn, (width + 1, height + 1)


def _segments(ridges: Image) -> list[Segment]:
    """Left to right. Short gaps, from wear or a car's mirror, are bridged."""

    def along(metres: float) -> Array:
        return np.ones((round(metres * PX_PER_M) | 1, 1), np.uint8)

    solid = cv2.morphologyEx(
        cv2.dilate(ridges, np.ones((1, 2), np.uint8)), cv2.MORPH_OPEN, along(0.9)
    )
    lines = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, along(_BRIDGED_M))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(lines)
    segments = []
    for number in range(1, count):
        left, top, width, height, _ = boxes[number].tolist()
        if height >= _KERB_WIDTHS_M[0] * PX_PER_M and width < 0.12 * height + 6:
            ys, xs = np.nonzero(labels[top : top + height, left : left + width] == number)
            ends = np.array([0, height - 1])
            points = np.column_stack([left + np.polyval(np.polyfit(ys, xs, 1), ends), top + ends])
            segments.append(Segment(*points))
    return sorted(segments, key=lambda segment: segment.top[0] + segment.bottom[0])


def _paired(segments: list[Segment], crossing: Image) -> Iterator[Array]:
    for position, left in enumerate(segments):
        for right in segments[position + 1 :]:
            first, last = max(left.top[1], right.top[1]), min(left.bottom[1], right.bottom[1])
            middle = (first + last) / 2
            apart_m = (right.at(middle)[0] - left.at(middle)[0]) / PX_PER_M
            if last - first < 1.5 * PX_PER_M or apart_m < _WIDTHS_M[0]:
                continue
            if apart_m <= _WIDTHS_M[1]:
                yield from _bays_between(left, right, crossing)
            elif _is_kerbside(left, right, apart_m, crossing):
                yield np.array([left.top, right.top, right.bottom, left.bottom])
            break


def _bays_between(left: Segment, right: Segment, crossing: Image) -> Iterator[Array]:
    """One, or two back to back. A divider that a car partly hides is as long as its partner."""
    if abs(left.length_m - right.length_m) > 1:
        longer = max(left, right, key=lambda segment: segment.length_m)
        left, right = (Segment(s.at(longer.top[1]), s.at(longer.bottom[1])) for s in (left, right))
    count = round(left.length_m / _USUAL_LENGTH_M)
    if left.length_m >= _MIN_LENGTH_M and count <= 2:
        shares = np.linspace(0.35, 0.65, 19)
        rungs = [_cover(crossing, *(_along(s, share) for s in (left, right))) for share in shares]
        division = shares[np.argmax(rungs)] if max(rungs) > 0.5 else 0.5
        for start, end in ((0, division), (division, 1)) if count == 2 else ((0, 1),):
            yield np.array(
                [_along(left, start), _along(right, start), _along(right, end), _along(left, end)]
            )


def _is_kerbside(left: Segment, right: Segment, apart_m: float, crossing: Image) -> bool:
    """Short dividers far apart are a bay only if a line along the kerb meets both."""
    short = all(_KERB_WIDTHS_M[0] <= s.length_m <= _KERB_WIDTHS_M[1] for s in (left, right))
    joined = max(_cover(crossing, left.top, right.top), _cover(crossing, left.bottom, right.bottom))
    return short and _KERB_LENGTHS_M[0] <= apart_m <= _KERB_LENGTHS_M[1] and joined > 0.6


def _along(segment: Segment, share: float) -> Array:
    return segment.top + share * (segment.bottom - segment.top)


def _cover(crossing: Image, start: Array, end: Array) -> float:
    """The share of the way from `start` to `end` that has a crossing line within a few pixels."""
    x, y = np.linspace(start, end, 12).round().astype(int).T
    rows = (y[:, None] + np.arange(-3, 4)).clip(0, len(crossing) - 1)
    return float(crossing[rows, x.clip(0, crossing.shape[1] - 1)[:, None]].any(axis=1).mean())
