"""Follows each standing vehicle from survey to survey, and says when it has earned an alert."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from occupancy.vehicles.bearings import Bearings
from occupancy.vehicles.looks import Looks, light_of
from occupancy.vision.arrays import Array, Image, Outline

# Two vehicles' centres are never this close, and one vehicle's estimates seldom further apart.
_SAME_VEHICLE_M = 1.2
_SAME_PLACE_M = 0.6
_VERDICTS_KEPT = 30
_VIOLATING_SHARE = 2 / 3
_CLEAN_RUN = 6
_PERIODS = 2
# So that a lorry driving past ends nothing.
_SHORTEST_ABSENCE = timedelta(seconds=15)


@dataclass(frozen=True)
class Sighting:
    footprint: Outline
    window: Outline
    """The footprint lifted to half the vehicle's height, which shows little but the vehicle."""
    slots: list[int]
    """Slot keys, the one that it mostly stands in first."""
    violates: bool | None
    """None when it was not judged."""


@dataclass(frozen=True)
class Period:
    """What one survey saw."""

    at: datetime
    pixels: Image
    to_ground: Callable[[Array], Array]
    sightings: Sequence[Sighting]
    may_hide_vehicles: set[int]
    """Slots that are out of sight, or that read as occupied with no vehicle found in them."""

    def looks_in(self, window: Outline) -> Looks:
        return Looks.of(self.pixels, window, self._light)

    @cached_property
    def _light(self) -> float:
        return light_of(self.pixels)


class Track(BaseModel):
    """A vehicle as one viewpoint knows it. Places are in 0-1, so they outlive a recalibration."""

    footprint: list[list[float]]
    window: list[list[float]]
    looks: Looks
    slots: list[int] = []
    verdicts: list[bool | None] = []
    """The latest last: whether it violated, or None when it was not found."""
    streak: int = 0
    """Successive periods in which it violated without moving."""
    violating_since: datetime | None = None

    alert: int | None = None
    bearings: Bearings | None = None
    """Kept while it has an alert, which a realignment must not raise again."""
    lapses: int = 0
    """Successive periods in which its alert's cause seemed to have ended."""
    lapsed_since: datetime | None = None
    is_over: bool = False

    def is_confirmed(self) -> bool:
        """A vehicle that was mostly judged fine is not condemned by two noisy estimates."""
        share = self.verdicts.count(True) / max(len(self.verdicts), 1)
        return self.streak >= _PERIODS and share >= _VIOLATING_SHARE

    def is_due(self, now: datetime, grace: timedelta) -> bool:
        return self.is_confirmed() and now - (self.violating_since or now) >= grace

    def is_clean(self) -> bool:
        return self.verdicts[-_PERIODS:] == [False] * _PERIODS

    def seems_gone(self) -> bool:
        return self.lapses > 0 and self.verdicts[-1:] == [None]

    def wants_survey_at(self, now: datetime, grace: timedelta) -> datetime | None:
        if self.alert and not self.is_over:
            return now if self.lapses else None
        if not (self.streak and self.violating_since):
            return None
        if self.streak < _PERIODS:
            return now
        return grace_end if (grace_end := self.violating_since + grace) > now else None


def follow(tracks: Sequence[Track], period: Period) -> list[tuple[Track, int | None]]:
    """Updates the tracks. Gives those to keep and new ones, each with its sighting's index."""
    distances = _distances_m(tracks, period)
    matches = _nearest_pairs(distances)
    followed: list[tuple[Track, int | None]] = []
    for number, track in enumerate(tracks):
        looks, index = period.looks_in(np.array(track.window)), matches.get(number)
        if index is not None and not _is_replaced(track, looks):
            _see(track, period.sightings[index], looks, distances[number, index], period)
            followed.append((track, index))
        elif _miss(track, looks, period, is_replaced=index is not None):
            followed.append((track, None))
    taken = {index for _, index in followed}
    for index, sighting in enumerate(period.sightings):
        if index not in taken:
            track = Track(**_place_of(sighting, period))
            _see(track, sighting, track.looks, 0, period)
            followed.append((track, index))
    return followed


def _is_replaced(track: Track, looks: Looks) -> bool:
    """A neighbour or a shadow changes the looks too, so it takes a lot unless the place emptied."""
    return (
        not looks.is_like(track.looks) if track.seems_gone() else looks.is_other_than(track.looks)
    )


def _see(track: Track, sighting: Sighting, looks: Looks, moved_m: float, period: Period) -> None:
    is_alike, is_near = looks.is_like(track.looks), moved_m <= _SAME_PLACE_M
    holds_alert = track.alert is not None and not track.is_over
    if not holds_alert and not (is_alike and is_near):
        if not is_alike and (not is_near or track.verdicts[-1:] == [None]):
            track.verdicts = []
        vars(track).update(_place_of(sighting, period))
        looks, track.streak, track.violating_since = track.looks, 0, None
    track.slots = sighting.slots
    track.streak = track.streak + 1 if sighting.violates else 0
    if sighting.violates is not None:
        _note(track, sighting.violates)
        track.violating_since = (track.violating_since or period.at) if sighting.violates else None
    # A vehicle on the margin is judged now one way, now the other, without having moved.
    is_corrected = not is_alike or True not in track.verdicts[-_CLEAN_RUN:]
    if holds_alert and sighting.violates is False and is_corrected:
        _lapse(track, period.at)
    else:
        track.looks, track.lapses, track.lapsed_since = looks, 0, None


def _miss(track: Track, looks: Looks, period: Period, is_replaced: bool) -> bool:
    """Whether to keep a track whose vehicle was not found."""
    track.streak = 0
    _note(track, None)
    if looks.is_unchanged_from(track.looks):
        track.looks, track.lapses, track.lapsed_since = looks, 0, None
    elif is_replaced or not period.may_hide_vehicles.intersection(track.slots[:1]):
        _lapse(track, period.at)
        return track.alert is not None
    return track.alert is not None or any(verdict is not None for verdict in track.verdicts)


def _lapse(track: Track, now: datetime) -> None:
    track.lapses += 1
    track.lapsed_since = track.lapsed_since or now
    track.is_over |= track.lapses >= _PERIODS and now - track.lapsed_since >= _SHORTEST_ABSENCE


def _note(track: Track, verdict: bool | None) -> None:
    track.verdicts = [*track.verdicts, verdict][-_VERDICTS_KEPT:]


def _place_of(sighting: Sighting, period: Period) -> dict[str, Any]:
    return {
        "footprint": sighting.footprint.round(5).tolist(),
        "window": sighting.window.round(5).tolist(),
        "looks": period.looks_in(sighting.window),
    }


def _distances_m(tracks: Sequence[Track], period: Period) -> Array:
    if not (tracks and period.sightings):
        return np.empty((len(tracks), len(period.sightings)))
    before = period.to_ground(np.array([track.footprint for track in tracks])).mean(axis=1)
    now = period.to_ground(np.array([seen.footprint for seen in period.sightings])).mean(axis=1)
    return np.linalg.norm(before[:, None] - now, axis=2)


def _nearest_pairs(distances: Array) -> dict[int, int]:
    pairs: dict[int, int] = {}
    close = np.argwhere(distances <= _SAME_VEHICLE_M).tolist()
    for track, sighting in sorted(close, key=lambda pair: distances[*pair]):
        if track not in pairs and sighting not in pairs.values():
            pairs[track] = sighting
    return pairs
