"""A survey: finds the vehicles in one frame, judges them and stores what follows."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import cv2
import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from occupancy.alerts.zones import resting_zones
from occupancy.live import messages
from occupancy.models import Alert, Viewpoint, ViewSurvey
from occupancy.pipeline.masking import with_current_masks
from occupancy.pipeline.readers import vehicle_reader
from occupancy.pipeline.states import locked_lot, settle_blocked
from occupancy.plan import Spot
from occupancy.vehicles import pacing
from occupancy.vehicles.bearings import Bearings
from occupancy.vehicles.calibrating import Ground, digest
from occupancy.vehicles.incidents import Incidents, Offence, dump_tracks, load_tracks
from occupancy.vehicles.pacing import ChosenFrame
from occupancy.vehicles.plans import plan_for_locating
from occupancy.vehicles.tracking import Period, Sighting, Track, follow
from occupancy.vision.boxes import corners_of
from occupancy.vision.drawing import draw_vehicle
from occupancy.vision.frames import encode_jpeg
from occupancy.vision.parking_rules import JudgedVehicle, Rules, excused
from occupancy.vision.surveying import survey_frame
from occupancy.vision.units import slot_odds

Followed = list[tuple[Track, int | None]]
_RENEWED = "vehicles", "unjudged", "odds"


def survey_viewpoint(viewpoint_id: int) -> None:
    """Calibrates if need be, then surveys the frame that waits, if one does."""
    chosen = pacing.take(viewpoint_id)
    with_frames = Viewpoint.objects.filter(frame_width__gt=0).select_related("camera__lot")
    if not (viewpoint := with_frames.defer("readings").filter(pk=viewpoint_id).first()):
        return
    ground = Ground.of(viewpoint)
    ground.calibrated()
    if chosen and chosen.revision == viewpoint.revision and viewpoint.camera.lot.finds_vehicles:
        _Surveyor(ground, chosen).survey()


@dataclass
class _Surveyor:
    ground: Ground
    chosen: ChosenFrame

    def __post_init__(self) -> None:
        ground, self.at = self.ground, self.chosen.received.received_at
        self.viewpoint, self.lot = ground.viewpoint, ground.viewpoint.camera.lot
        self.grace = timedelta(seconds=self.lot.grace_s)
        received = with_current_masks(self.viewpoint, self.chosen.received)
        drift = received.placement.motion
        self.pixels = drift.undone(received.unaligned.decode(), cv2.BORDER_CONSTANT)
        sightings = vehicle_reader().sight(self.pixels)
        self.calibration = ground.refined(sightings, self.at)
        self.camera = self.calibration.camera
        rules = Rules(**self.lot.parking_rules)
        self.judged, self.site = survey_frame(
            self.pixels, sightings, ground.outlines, ground.zones, self.calibration, rules
        )
        self.resting = resting_zones(self.viewpoint, self.at)
        self.judged = excused(self.judged, self.site.no_parking, self.resting)
        self._plan = plan_for_locating(self.lot)

    def survey(self) -> None:
        previous = ViewSurvey.objects.defer(*_RENEWED).filter(pk=self.viewpoint.pk).first()
        if previous and previous.surveyed_at >= self.at:
            return
        row = self._row(previous)
        followed = follow(self._tracks_of(previous, row), self._period())
        incidents = Incidents(self.viewpoint, self._plan, self.at)
        # All that is slow comes before the lock, which frames wait for too.
        offences = self._offences(followed, incidents)
        vehicles = self.judged.vehicles
        spots = self._plan.locate(self.viewpoint.pk, [each.footprint for each in vehicles])
        row.vehicles = list(map(self._drawn, vehicles, spots, strict=False))
        try:
            self._record(row, previous, followed, incidents, offences)
        finally:
            for key in filter(None, (offence.picture_key for offence in offences)):
                if not Alert.objects.filter(lot=self.lot, picture_key=key).exists():
                    default_storage.delete(key)
        pacing.set_due(self.viewpoint.pk, self._next_due(row, followed))

    def _record(
        self,
        row: ViewSurvey,
        previous: ViewSurvey | None,
        followed: Followed,
        incidents: Incidents,
        offences: list[Offence],
    ) -> None:
        with locked_lot(self.lot.pk) as lot:
            # An edit or another worker's survey may have come first.
            current = Viewpoint.objects.filter(pk=self.viewpoint.pk)
            expected = self.viewpoint.revision, previous.surveyed_at if previous else None
            found = current.values_list("revision", "survey__surveyed_at").first()
            if found != expected or not lot.finds_vehicles:
                return
            tracks = [track for track, _ in followed]
            offences = offences if lot.raises_parking_alerts else []
            tracks = incidents.record(tracks, offences)
            for track in tracks:
                track.bearings = Bearings.of(track.footprint, self.ground) if track.alert else None
            row.tracks = dump_tracks(tracks)
            for track, index in followed:
                if index is not None:
                    row.vehicles[index]["alert"] = None if track.is_over else track.alert
                    row.vehicles[index]["is_confirmed"] = track.is_confirmed()
            row.save()
            settle_blocked(lot, set(row.blocked) ^ set(previous.blocked if previous else ()))
            names = dict(zip(self.ground.slots, self.ground.names, strict=True))
            messages.send_to_members(lot.pk, {"type": "vehicles", **row.described(names, self.at)})

    def _row(self, previous: ViewSurvey | None) -> ViewSurvey:
        ground = self.ground
        blocked_now = {ground.slots[index] for index in self.judged.blocked}
        held, blocked_last = set[int](), set[int]()
        if previous and previous.fresh_until > self.at:
            held, blocked_last = set(previous.blocked), set(previous.last_blocked)
        # Either way, a change takes two surveys in a row.
        blocked = (blocked_now & blocked_last) | (held & (blocked_now | blocked_last))
        return ViewSurvey(
            viewpoint=self.viewpoint,
            surveyed_at=self.at,
            fresh_until=self.at + pacing.IDLE_GAP + self.viewpoint.camera.reading_lifetime,
            basis=digest(
                ground.basis, self.viewpoint.ground, self.lot.parking_rules, *self.resting
            ),
            unjudged={ground.names[index]: why for index, why in self.judged.unjudged.items()},
            blocked=sorted(blocked),
            last_blocked=sorted(blocked_now),
            odds=self._odds() if self.lot.fuses_vehicles else {},
        )

    def _odds(self) -> dict[int, tuple[float, float]]:
        odds = zip(self.ground.slots, slot_odds(self.judged, self.site).tolist(), strict=True)
        return {
            slot: (round(p_units, 4), p_reading)
            for slot, p_units in odds
            if not np.isnan(p_units) and (p_reading := self.chosen.p_occupied[slot]) is not None
        }

    def _tracks_of(self, previous: ViewSurvey | None, row: ViewSurvey) -> list[Track]:
        if not previous:
            return []
        tracks = load_tracks(previous.tracks)
        for track in tracks:
            if previous.fresh_until <= self.at or previous.basis != row.basis:
                track.verdicts, track.streak, track.violating_since = [], 0, None
        realigned = []
        for track in tracks:
            if track.bearings and track.bearings.referenced_at != self.viewpoint.referenced_at:
                track.footprint = track.bearings.carried(track.footprint, self.ground)
                track.window = track.bearings.carried(track.window, self.ground)
                realigned.append(track)
        # The others' places mean nothing now, and could be taken for these vehicles'.
        return realigned or tracks

    def _period(self) -> Period:
        keys = self.ground.slots
        sightings = self._sightings()
        occupied = {key for key, p in self.chosen.p_occupied.items() if p is None or p >= 0.5}
        hidden = {keys[index] for index, why in self.judged.unjudged.items() if why == "hidden"}
        explained = {key for sighting in sightings for key in sighting.slots}
        to_ground = self.camera.to_ground if self.camera else lambda points: points
        return Period(self.at, self.pixels, to_ground, sightings, (occupied | hidden) - explained)

    def _sightings(self) -> list[Sighting]:
        if not (self.camera and (vehicles := self.judged.vehicles)):
            return []
        waists = corners_of([each.vehicle for each in vehicles]).reshape(-1, 2, 4, 3).mean(axis=1)
        return [
            Sighting(
                footprint=each.footprint,
                window=window,
                slots=[self.ground.slots[index] for index in each.slots],
                # Beyond the area it does no wrong, which ends an alert from before that was drawn.
                violates=bool(each.violation) if each.judged or each.is_beyond_area else None,
            )
            for each, window in zip(vehicles, self.camera.to_image(waists), strict=True)
        ]

    def _offences(self, followed: Followed, incidents: Incidents) -> list[Offence]:
        offences = []
        for track, index in followed if self.lot.raises_parking_alerts else ():
            if index is None or (track.alert and not track.is_over):
                continue
            judged = self.judged.vehicles[index]
            kind = str(judged.violation)
            if track.is_due(self.at, self.grace) and not incidents.is_contradicted(track, kind):
                key, box = self._picture(judged)
                details = self._details(judged) | {"picture_box": box}
                offences.append(Offence(track, kind, details, key))
        return offences

    def _details(self, judged: JudgedVehicle) -> dict[str, Any]:
        nearest = np.linalg.norm(self.site.centres - judged.vehicle.centre, axis=1).argmin()
        return {
            "overhang_m": round(float(judged.overhang_m), 2),
            "near": self.ground.names[nearest],
            "viewpoint": self.viewpoint.pk,
        }

    def _picture(self, judged: JudgedVehicle) -> tuple[str, list[float]]:
        """Its storage key, and the part of the frame that it shows."""
        assert self.camera
        outlines = [self.ground.outlines.polygons[index] for index in judged.slots]
        picture, box = draw_vehicle(self.pixels, self.camera, judged.vehicle, outlines)
        name = f"{self.lot.storage_folder}/alerts/{secrets.token_hex(8)}.jpg"
        return default_storage.save(name, ContentFile(encode_jpeg(picture))), box

    def _drawn(self, judged: JudgedVehicle, spot: Spot | None) -> dict[str, Any]:
        return {
            "footprint": judged.footprint.round(4).tolist(),
            "level": spot and spot.level,
            "outline": spot and spot.outline.round(2).tolist(),
            "slots": [self.ground.names[index] for index in judged.slots],
            "judged": bool(judged.judged),
            "violation": judged.violation,
            "overhang_m": round(float(judged.overhang_m), 2),
        }

    def _next_due(self, row: ViewSurvey, followed: Followed) -> datetime:
        if row.blocked != row.last_blocked:
            return self.at
        tracks = [track for track, _ in followed]
        watchful = row.blocked or any(t.streak or (t.alert and not t.is_over) for t in tracks)
        wishes = (track.wants_survey_at(self.at, self.grace) for track in tracks)
        latest = self.at + (pacing.WATCHFUL_GAP if watchful else pacing.IDLE_GAP)
        return min([latest, *filter(None, wishes)])
