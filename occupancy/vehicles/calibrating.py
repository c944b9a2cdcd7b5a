"""Keeps each viewpoint's calibration in step with its outlines, hints and frame size."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import orjson
from django.core.cache import cache
from django.utils import timezone

from occupancy.live import messages
from occupancy.models import ViewCalibration, Viewpoint
from occupancy.vision.arrays import Array
from occupancy.vision.boxes import Sightings
from occupancy.vision.calibration import Calibration, Hints, calibrate
from occupancy.vision.evidence import Vehicles
from occupancy.vision.layout import Layout
from occupancy.vision.outlines import Outlines

_MORE_VEHICLES = 1.5
_RETRY_IN_DOUBT = timedelta(minutes=10)
_SIGHTINGS_KEPT_S = 24 * 3600


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).hexdigest()


@dataclass
class Ground:
    """A viewpoint's slots and calibration, as loaded at one moment."""

    viewpoint: Viewpoint
    stored: ViewCalibration
    slots: list[int]
    names: list[str]
    outlines: Outlines

    @classmethod
    def of(cls, viewpoint: Viewpoint) -> Ground:
        stored, _ = ViewCalibration.objects.get_or_create(viewpoint=viewpoint)
        views = list(viewpoint.slot_views.values_list("slot", "slot__name", "outline"))
        keys, names = [key for key, _, _ in views], [name for _, name, _ in views]
        return cls(viewpoint, stored, keys, names, Outlines([outline for _, _, outline in views]))

    @property
    def frame_size(self) -> tuple[int, int]:
        return self.viewpoint.frame_width, self.viewpoint.frame_height

    @cached_property
    def centres_px(self) -> Array:
        return self.outlines.centres * self.frame_size

    @cached_property
    def zones(self) -> Layout:
        """The layout's fields besides slots."""
        return Layout(slots=[], **self.viewpoint.ground)

    @cached_property
    def hints(self) -> Hints:
        return Hints.model_validate(self.viewpoint.ground | self.stored.hints)

    @cached_property
    def basis(self) -> str:
        return digest(self.outlines.fingerprint.hex(), self.frame_size, self.hints.model_dump())

    @property
    def calibration(self) -> Calibration | None:
        """None until one has been made from what holds now."""
        is_current = self.stored.basis == self.basis
        return Calibration.model_validate(self.stored.result) if is_current else None

    def calibrated(self) -> Calibration:
        if calibration := self.calibration:
            return calibration
        view, sightings = cache.get(self._sightings_key, (None, None))
        return self._calibrate(sightings if view == self._view else None, vehicles_tried=0)

    def refined(self, sightings: Sightings, now: datetime) -> Calibration:
        """Calibrates again only with clearly more vehicles, so that the plan soon holds still."""
        calibration, stored = self.calibrated(), self.stored
        # Matched points settle the view alone.
        count = 0 if self.hints.points else len(Vehicles(sightings).sightings)
        retry = calibration.doubt and now - (stored.calibrated_at or now) > _RETRY_IN_DOUBT
        if not count or not (retry or count >= _MORE_VEHICLES * stored.vehicles_tried):
            return calibration
        return self._calibrate(sightings, max(count, stored.vehicles_tried), before=calibration)

    def _calibrate(
        self, sightings: Sightings | None, vehicles_tried: int, before: Calibration | None = None
    ) -> Calibration:
        calibration = calibrate(self.outlines, self.frame_size, self.hints, sightings, before)
        if before and calibration.doubt and not before.doubt:
            calibration = before
        elif sightings is not None:
            cache.set(self._sightings_key, (self._view, sightings), _SIGHTINGS_KEPT_S)
        fields = {
            "result": calibration.model_dump(mode="json"),
            "basis": self.basis,
            "calibrated_at": timezone.now(),
            "vehicles_tried": vehicles_tried,
        }
        vars(self.stored).update(fields)
        # An edit meanwhile has asked for a calibration of its own, which this must not replace.
        unedited = {"hints": self.stored.hints, "viewpoint__revision": self.viewpoint.revision}
        if ViewCalibration.objects.filter(pk=self.stored.pk, **unedited).update(**fields):
            message = {"type": "calibration", "viewpoint": self.viewpoint.pk}
            messages.send_to_members(self.viewpoint.camera.lot_id, message)
        return calibration

    @property
    def _sightings_key(self) -> str:
        return f"sightings:{self.viewpoint.pk}"

    @property
    def _view(self) -> tuple[tuple[int, int], datetime | None]:
        """An earlier frame's vehicles tell the same for as long as this holds."""
        return self.frame_size, self.viewpoint.referenced_at
