"""Turns tracks into alerts: one for each badly parked vehicle, however many cameras see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from occupancy.alerts import inbox
from occupancy.models import AlertKind, Viewpoint, ViewSurvey
from occupancy.plan import LotPlan, Spot
from occupancy.vehicles.tracking import Track
from occupancy.vision.outlines import area_of

# Wider than within one camera, since each has its own error in placing the vehicle on the plan.
_SAME_VEHICLE_M = 1.5
_TRACKS = TypeAdapter(list[Track])


def load_tracks(stored: Any) -> list[Track]:
    return _TRACKS.validate_python(stored)


def dump_tracks(tracks: Sequence[Track]) -> Any:
    return _TRACKS.dump_python(list(tracks), mode="json", exclude_defaults=True)


@dataclass(frozen=True)
class Offence:
    """A track that is due an alert, with what the alert would say."""

    track: Track
    kind: str
    details: dict[str, Any]
    picture_key: str


@dataclass(frozen=True)
class _Elsewhere:
    track: Track
    viewpoint: Viewpoint
    is_fresh: bool
    spot: Spot | None


class Incidents:
    """One viewpoint's tracks at one moment, beside those of the lot's other viewpoints."""

    def __init__(self, viewpoint: Viewpoint, plan: LotPlan, now: datetime) -> None:
        self.viewpoint, self.plan, self.now = viewpoint, plan, now
        self.lot = viewpoint.camera.lot

    def is_contradicted(self, track: Track, kind: str) -> bool:
        """A camera with a closer view finds it well parked. Zones differ between cameras."""
        size_px = _size_px(track, self.viewpoint)
        return kind != AlertKind.OUTSIDE and any(
            other.is_fresh
            and other.track.is_clean()
            and _size_px(other.track, other.viewpoint) > size_px
            for other in self._same_vehicle(track, self._all_elsewhere)
        )

    def record(self, tracks: list[Track], offences: Sequence[Offence]) -> list[Track]:
        """Opens, joins and closes alerts, and gives the tracks to keep. Lock the lot first."""
        ongoing = set(self.lot.alerts.filter(closed_at=None).values_list("pk", flat=True))
        for track in tracks:
            if track.alert and track.alert not in ongoing and not track.is_over:
                track.alert = None
        joining = [track for track in tracks if not track.alert and track.is_confirmed()]
        # Frames wait for this lock, so only tracks that hold an alert are loaded, and only at need.
        is_needed = ongoing and (joining or any(t.is_over and t.alert in ongoing for t in tracks))
        alerted = self._elsewhere(alerts=ongoing) if is_needed else []
        for track in joining if alerted else ():
            shared = (other.track.alert for other in self._same_vehicle(track, alerted))
            track.alert = next(shared, None)
        for offence in offences:
            ongoing.add(self._raise(offence, ongoing))
        ended = {t.alert for t in tracks if t.alert and t.is_over} & ongoing
        if ended:
            # A silent camera neither ends an alert nor keeps one that another saw end.
            watching = [*tracks, *(other.track for other in alerted if other.is_fresh)]
            ended -= {track.alert for track in watching if not track.is_over}
            inbox.close(self.lot.alerts.filter(pk__in=ended), self.now)
        ongoing -= ended
        return [t for t in tracks if t.alert in ongoing or not t.seems_gone()]

    def _raise(self, offence: Offence, ongoing: set[int]) -> int:
        track = offence.track
        # The vehicle never left, so this is the same incident, and a dismissal still holds.
        if track.alert and (track.alert in ongoing or inbox.reopen(track.alert)):
            track.is_over = False
            return track.alert
        alert = inbox.raise_alert(
            self.lot,
            offence.kind,
            self.now,
            track.slots,
            camera=self.viewpoint.camera,
            picture_key=offence.picture_key,
            details=offence.details | {"since": (track.violating_since or self.now).isoformat()},
        )
        track.alert, track.is_over = alert.pk, False
        return alert.pk

    def _same_vehicle(self, track: Track, others: list[_Elsewhere]) -> Iterator[_Elsewhere]:
        (here,), slots = self.plan.locate(self.viewpoint.pk, [track.footprint]), set(track.slots)
        for other in others:
            if len(slots) > 1 and slots == set(other.track.slots):
                yield other
            elif not slots or slots.intersection(other.track.slots):
                there = other.spot
                if here and there and there.distance_m(here) <= _SAME_VEHICLE_M:
                    yield other

    @cached_property
    def _all_elsewhere(self) -> list[_Elsewhere]:
        return self._elsewhere()

    def _elsewhere(self, alerts: set[int] | None = None) -> list[_Elsewhere]:
        """The other viewpoints' tracks; given `alerts`, only those that hold one of them."""
        others = ViewSurvey.objects.filter(viewpoint__camera__lot=self.lot).exclude(
            pk=self.viewpoint.pk
        )
        unused = "vehicles", "odds", "viewpoint__readings"
        found = []
        for survey in others.select_related("viewpoint").defer(*unused):
            wanted = [t for t in survey.tracks if alerts is None or t.get("alert") in alerts]
            spots = self.plan.locate(survey.pk, [each["footprint"] for each in wanted])
            for track, spot in zip(load_tracks(wanted), spots, strict=True):
                found.append(
                    _Elsewhere(track, survey.viewpoint, survey.fresh_until > self.now, spot)
                )
        return found


def _size_px(track: Track, viewpoint: Viewpoint) -> float:
    return area_of(np.array(track.footprint) * (viewpoint.frame_width, viewpoint.frame_height))
