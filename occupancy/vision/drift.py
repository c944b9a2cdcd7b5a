"""Finds where a frame lies against a reference frame.

Each tile of a grid is matched by phase correlation, which light changes little. Cars and shadows
mislead some tiles, so only a movement that several of them agree on counts.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from occupancy.vision.arrays import Array, Image
from occupancy.vision.correlation import correlate, packed, peaks_of, template_of, unpacked
from occupancy.vision.frames import EncodedFrame
from occupancy.vision.motion import STILL, Motion

MAX_DRIFT = 0.05
"""In frame widths. A camera that has gone further is moved, and is not compensated."""
CAPTION_SHARE = 0.1
"""Cameras print their name and clock along the top and bottom."""
_WORK_PIXELS = 320 * 180
_TILE_PX = 64
_MIN_CONTRAST = 2.0
_MIN_PEAK = 5.0
# Peaks too low to trust singly still show a camera in place, if half of the tiles have one.
_MIN_MEDIAN_PEAK = 3.0
_AGREEMENT_PX = 1.0
_MIN_AGREEING, _MIN_SUPPORT = 5, 0.33
# Rows of bays repeat, so with less support than this a better match may lie elsewhere.
_SURE_SUPPORT = 0.6
_FAMILIAR_SUPPORT = 0.8
# Less than this, in frame widths, is taken for noise, so that outlines do not tremble.
_DEADBAND = 0.001
_SAME_PLACE = 0.01
_SAME_SHAPE = 0.02
_GUESSES = 3


class Match(NamedTuple):
    motion: Motion
    support: float
    """The share of the tiles that agree with it."""
    is_familiar: bool = False
    """The frame looks much as the reference frame does."""

    @property
    def is_sure(self) -> bool:
        return self.support >= _SURE_SUPPORT


def glance_at(frame: EncodedFrame) -> Image:
    """The frame in grey, decoded about as small as matching needs. It meets any damage."""
    return frame.decode(max_shrink=(frame.width * frame.height / _WORK_PIXELS) ** 0.5, grey=True)


class Landmarks:
    """What is matched of one picture."""

    def __init__(self, grey: Image, aspect: float) -> None:
        self.aspect = aspect
        height = (_WORK_PIXELS / np.clip(aspect, 0.2, 5)) ** 0.5
        self.size = round(_WORK_PIXELS / height), round(height)
        self._grey = self.fitted(grey)
        across, down = (
            np.linspace(side * margin, side * (1 - margin) - _TILE_PX, round(side / _TILE_PX))
            for side, margin in zip(self.size, (0, CAPTION_SHARE), strict=True)
        )
        corners = np.array([(x, y) for y in down for x in across]).round().astype(int)
        self._corners = corners[_tiles(self._grey, corners).std(axis=(1, 2)) >= _MIN_CONTRAST]
        last = len(self._corners) - 1
        scouts = np.unique(np.linspace(0, last, _MIN_AGREEING + 1).round().astype(int))
        self.are_enough = len(self._corners) >= _MIN_AGREEING
        self._scouts = self._corners[scouts] if self.are_enough else self._corners

    def fitted(self, grey: Image) -> Image:
        """At the size that the other methods need."""
        fits = grey.shape[::-1] == self.size
        return grey if fits else cv2.resize(grey, self.size, interpolation=cv2.INTER_AREA)

    def hold(self, grey: Image, expected: Motion) -> bool:
        """Whether a few scattered tiles, bar one, are plainly where `expected` puts them."""
        tiles = _tiles(expected.undone(grey), self._scouts)
        shifts, peaks = peaks_of(correlate(tiles, unpacked(self._scouts_template)))
        held = (peaks >= _MIN_PEAK) & (np.hypot(*shifts.T) < _DEADBAND * self.size[0])
        return bool(held.sum() >= _MIN_AGREEING)

    def near(self, grey: Image, expected: Motion) -> Match | None:
        """Looks within a few percent of `expected`."""
        match = self._refined(grey, expected)
        if not match or match.motion.distance(expected, self.aspect) < _DEADBAND:
            return match and match._replace(motion=expected)
        # Tiles that overlap fully measure better.
        match = self._refined(grey, match.motion)
        is_back = match and match.motion.distance(STILL, self.aspect) < _DEADBAND
        return match._replace(motion=STILL) if match and is_back else match

    def anywhere(self, grey: Image) -> Match | None:
        """Looks wherever the whole pictures correlate best."""
        return _best(*(self.near(grey, guess) for guess in self._guesses(grey)))

    def resemble(self, grey: Image, expected: Motion) -> bool:
        around = np.arange(-1, 2)
        surfaces = self._surfaces(grey, expected)
        peaks = surfaces[:, around[:, None], around].max(axis=(1, 2))
        return bool(np.median(peaks) >= _MIN_MEDIAN_PEAK)

    @cached_property
    def _scouts_template(self) -> Array:
        return packed(template_of(_tiles(self._grey, self._scouts)))

    def _surfaces(self, grey: Image, guess: Motion) -> Array:
        # This one is seldom needed, and five times the picture's size to keep for every camera.
        template = template_of(_tiles(self._grey, self._corners))
        return correlate(_tiles(guess.undone(grey), self._corners), template)

    def _refined(self, grey: Image, guess: Motion) -> Match | None:
        shifts, peaks = peaks_of(self._surfaces(grey, guess))
        clear = peaks >= _MIN_PEAK
        needed = max(_MIN_AGREEING, _MIN_SUPPORT * len(clear))
        if clear.sum() < needed:
            return None
        centres = self._corners[clear] + (_TILE_PX - 1) / 2
        found = cv2.perspectiveTransform(
            (centres + shifts[clear])[None], guess.in_pixels(self.size)
        )
        matrix, agreeing = cv2.estimateAffinePartial2D(
            centres, found[0], ransacReprojThreshold=_AGREEMENT_PX
        )
        if matrix is None or agreeing.sum() < needed:
            return None
        return Match(Motion.from_pixels(matrix, self.size), float(agreeing.sum() / len(clear)))

    def _guesses(self, grey: Image) -> Iterator[Motion]:
        template = template_of(self._grey[None].astype(np.float32))
        surface = correlate(grey[None].astype(np.float32), template)
        for _ in range(_GUESSES):
            ((x, y),), _ = peaks_of(surface)
            yield Motion.from_pixels(np.array([[1, 0, x], [0, 1, y]]), self.size)
            rows, columns = (round(at) + np.arange(-6, 7) for at in (y, x))
            surface[0][np.ix_(rows, columns)] = 0


class Reference:
    """A reference frame, and a recent frame aligned to it that bridges nights and seasons."""

    def __init__(self, grey: Image, recent: Image | None = None) -> None:
        self.aspect = grey.shape[1] / grey.shape[0]
        self._anchor = Landmarks(grey, self.aspect)
        later = None if recent is None else Landmarks(recent, self.aspect)
        self._recent = later if later and later.are_enough else None

    @property
    def can_locate(self) -> bool:
        return self._anchor.are_enough

    def has_shape_of(self, grey: Image) -> bool:
        return bool(abs(grey.shape[1] / grey.shape[0] / self.aspect - 1) < _SAME_SHAPE)

    def is_small(self, motion: Motion) -> bool:
        return motion.distance(STILL, self.aspect) <= MAX_DRIFT

    def near(self, grey: Image, expected: Motion) -> Match | None:
        """The quick look, which is all that most frames need."""
        grey = self._anchor.fitted(grey)
        if self._anchor.hold(grey, expected):
            return Match(expected, _FAMILIAR_SUPPORT, is_familiar=True)
        direct = self._anchor.near(grey, expected)
        if direct and direct.is_sure:
            return direct._replace(is_familiar=direct.support >= _FAMILIAR_SUPPORT)
        bridged = self._recent.near(grey, expected) if self._recent else None
        # The reference frame's own measure wins, so that errors do not add up over the days.
        if direct and bridged and direct.motion.distance(bridged.motion, self.aspect) < _SAME_PLACE:
            return direct._replace(support=max(direct.support, bridged.support))
        return _best(direct, bridged)

    def locate(self, grey: Image, expected: Motion = STILL) -> Match | None:
        """None when the frame does not show this scene, as far as can be told."""
        same_shape, grey = self.has_shape_of(grey), self._anchor.fitted(grey)
        if (match := self.near(grey, expected)) and match.is_sure:
            return match
        pictures = [self._anchor, *filter(None, [self._recent])]
        match = _best(match, *(picture.anywhere(grey) for picture in pictures))
        if not same_shape:
            # A stretched frame matches all over, and a cropped one only in its middle.
            return match if match and match.is_sure else None
        places = dict.fromkeys((expected, STILL))
        faint = (Match(at, 0) for at in places for p in pictures if p.resemble(grey, at))
        return match or next(faint, None)


def _best(*matches: Match | None) -> Match | None:
    """The first of those with the most support."""
    return max(filter(None, matches), key=lambda match: match.support, default=None)


def _tiles(grey: Image, corners: Array) -> Array:
    tiles = [grey[y : y + _TILE_PX, x : x + _TILE_PX] for x, y in corners.tolist()]
    return np.array(tiles, np.float32)
