"""Decides from one frame after another whether a view is frozen, covered or moved."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from occupancy.models import Trouble
from occupancy.vision.motion import STILL, Motion

# A sensor's noise makes even a still lot differ from frame to frame.
_FROZEN_AFTER = 5, timedelta(minutes=5)
# Longer than a lorry takes to pass.
_BLIND_AFTER = 3, timedelta(seconds=30)
_DIM_LEVEL = 64
_SAME_LIGHT = 0.75
_DUSK = timedelta(minutes=15)
_LONGEST_NIGHT = timedelta(hours=20)


class Fit(Enum):
    UNCHECKED = auto()
    """There is no reference frame to go by."""
    IN_PLACE = auto()
    MOVED = auto()
    LOST = auto()
    """The scene is not recognised."""
    STRAY = auto()
    """From a touring camera, for a view that has no reference frame to claim it by."""


@dataclass(frozen=True)
class Placement:
    """Where a frame lies against its viewpoint's reference frame."""

    fit: Fit = Fit.UNCHECKED
    motion: Motion = STILL
    referenced_at: datetime | None = None
    is_familiar: bool = True
    misfit: str = ""
    """Why the outlines do not fit, in words."""
    is_own: bool = True
    """False for a touring camera's frame that fits none of its views."""

    @property
    def fits_outlines(self) -> bool:
        return self.fit in (Fit.UNCHECKED, Fit.IN_PLACE)


@dataclass(frozen=True)
class Look:
    """What is noted of a frame before its masks are painted."""

    digest: int = 0
    level: float = 0
    is_judged: bool = False
    """Whether `fault` has been looked for. A large mask would make any frame seem unusable."""
    fault: str | None = None


class Streak(NamedTuple):
    since: datetime
    frames: int = 1

    def has_lasted(self, now: datetime, frames: int, time: timedelta) -> bool:
        return self.frames >= frames and now - self.since >= time


def _continued(streak: Streak | None, now: datetime) -> Streak:
    return Streak(streak.since, streak.frames + 1) if streak else Streak(now)


class Verdict(NamedTuple):
    fault: str | None
    """Why the frame gives no readings."""
    trouble: str | None
    """Empty when all is well, and None when this frame changes nothing."""


@dataclass(frozen=True)
class Watch:
    motion: Motion = STILL
    """Where the scene was last found."""
    placed_at: datetime | None = None
    refreshed_at: datetime | None = None
    """When the reference's recent frame was last replaced."""
    revision: int | None = None
    """Of the outlines, when the camera was last in place."""
    digest: int | None = None
    unchanged: Streak | None = None
    blind: Streak | None = None
    good_at: datetime | None = None
    good_level: float = 0

    def after(self, placement: Placement, look: Look, now: datetime) -> tuple[Watch, Verdict]:
        """`look` must have been judged."""
        is_good = placement.fits_outlines and not look.fault
        is_same = is_good and look.digest == self.digest
        watch = replace(
            self,
            motion=placement.motion,
            placed_at=now if placement.fit == Fit.IN_PLACE else self.placed_at,
            digest=look.digest,
            unchanged=_continued(self.unchanged if is_same else None, now),
            blind=None if is_good else _continued(self.blind, now),
            good_at=now if is_good else self.good_at,
            good_level=look.level if is_good else self.good_level,
        )
        return watch, watch._verdict(placement, look, now)

    def _verdict(self, placement: Placement, look: Look, now: datetime) -> Verdict:
        if not self.blind:
            if self.unchanged and self.unchanged.has_lasted(now, *_FROZEN_AFTER):
                return Verdict("the picture has stopped changing", Trouble.FROZEN)
            return Verdict(None, "")
        fault = look.fault or placement.misfit
        if placement.fit == Fit.MOVED:
            return Verdict(placement.misfit, Trouble.MOVED)
        if placement.fit == Fit.STRAY or not self.blind.has_lasted(now, *_BLIND_AFTER):
            return Verdict(fault, None)
        if now - self.blind.since < _LONGEST_NIGHT and self._is_night(placement, look, self.blind):
            return Verdict(fault, None)
        return Verdict(fault, Trouble.COVERED if look.fault else Trouble.MOVED)

    def _is_night(self, placement: Placement, look: Look, blind: Streak) -> bool:
        """Night comes slowly or leaves the scene faintly there. A cover does neither."""
        if look.level >= _DIM_LEVEL:
            return False
        if placement.fit == Fit.IN_PLACE or not self.good_at:
            return True
        darker, lighter = sorted((look.level, self.good_level))
        if not look.fault and darker > _SAME_LIGHT * lighter:
            return False
        return self.good_level < _DIM_LEVEL or blind.since - self.good_at >= _DUSK
