"""Erases every picture that some cameras took in some time, labelled or not."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.cache import cache
from django.db.models import Q, QuerySet

from occupancy.desk.corrections import end_corrections
from occupancy.models import (
    Alert,
    AuditSample,
    Camera,
    Cause,
    Correction,
    Lot,
    ReferenceFrame,
    Trouble,
    Viewpoint,
)
from occupancy.pipeline import frame_cache
from occupancy.pipeline.realignment import move_outlines
from occupancy.pipeline.states import locked_lot
from occupancy.vision.motion import STILL
from training.labels import uploads
from training.labels.discarding import delete_files, discard_alert_pictures, discard_frames
from training.models import Label, LabelImport, Origin, TrainingFrame
from training.models.jobs import UNFINISHED
from training.models.labels import DiscardedFile

# A reference frame is chosen up to this long after it arrived.
_REVIEWED_WITHIN = timedelta(minutes=30)
# Cached copies that collecting, realignment and slot finding work on. They go whatever their time.
_WORKING_COPIES = ("before", "realignment", "samples", "sampled")
_FILES_FOR_S = 10


@dataclass(frozen=True)
class Erasure:
    lot: Lot
    camera: Camera | None = None
    """None is all of them, those that have been deleted too."""
    since: datetime | None = None
    until: datetime | None = None

    def counts(self) -> dict[str, int]:
        return {
            "frames": self._frames.count(),
            "labels": Label.objects.by_people().filter(frame__in=self._frames).count(),
            "alert_pictures": self._alerts.count(),
            "audit_pictures": self._samples.count(),
            "reference_frames": self._referenced.count(),
            "latest_frames": len(self._showing()),
        }

    def carry_out(self, now: datetime) -> dict[str, int]:
        """Rows go at once. Files that there is no time for are left to the retention chore."""
        counts, imports = self.counts(), list(self._imports)
        self._forget_cached()
        has_more = True
        while has_more:
            with locked_lot(self.lot.pk) as lot:
                has_more = discard_frames(lot, self._frames)
                has_more |= discard_alert_pictures(lot, self._alerts)
        with locked_lot(self.lot.pk) as lot:
            self._samples.update(jpeg=None)
            self._drop_references()
            # Each holds a thumbnail, and cannot tell without it when its scene changes.
            made = Correction.objects.filter(self._during("made_at"))
            seen = made.filter(slot__views__viewpoint__in=self._viewpoints)
            end_corrections(lot, set(seen.values_list("slot", flat=True)), now, Cause.EDIT)
        for job in imports:
            uploads.discard(job)
        delete_files(DiscardedFile.objects.filter(lot=self.lot), _FILES_FOR_S)
        return counts

    def _during(self, field: str, late: timedelta = timedelta()) -> Q:
        return _between(field, self.since, self.until and self.until + late)

    def _from(self, path: str) -> Q:
        return Q(**{path: self.camera}) if self.camera else Q()

    @property
    def _viewpoints(self) -> QuerySet[Viewpoint]:
        return Viewpoint.objects.filter(self._from("camera"), camera__lot=self.lot)

    @property
    def _frames(self) -> QuerySet[TrainingFrame]:
        # An upload's time is the camera's wall clock, stored as if it were UTC.
        since, until = (
            at and at.astimezone(self.lot.zone).replace(tzinfo=UTC)
            for at in (self.since, self.until)
        )
        uploaded = Q(origin=Origin.UPLOAD)
        frames = self.lot.training_frames.filter(
            (uploaded & _between("taken_at", since, until)) | (~uploaded & self._during("taken_at"))
        )
        if not self.camera:
            return frames
        of_a_deleted_view = Q(viewpoint=None, camera_name=self.camera.name)
        return frames.filter(self._from("viewpoint__camera") | of_a_deleted_view)

    @property
    def _imports(self) -> QuerySet[LabelImport]:
        """Those whose archives or previews, kept for a day, may hold a picture that is erased."""
        imports = LabelImport.objects.filter(lot=self.lot).exclude(status__in=UNFINISHED)
        if (self.since or self.until) and not self._frames.exists():
            return imports.none()
        if not self.camera:
            return imports
        return imports.filter(Q(viewpoint__camera=self.camera) | Q(viewpoint=None))

    @property
    def _alerts(self) -> QuerySet[Alert]:
        pictured = self.lot.alerts.exclude(picture_key="")
        return pictured.filter(self._from("camera"), self._during("opened_at"))

    @property
    def _samples(self) -> QuerySet[AuditSample]:
        pictured = AuditSample.objects.filter(audit__lot=self.lot, jpeg__isnull=False)
        return pictured.filter(self._from("camera"), self._during("taken_at"))

    @property
    def _referenced(self) -> QuerySet[Viewpoint]:
        chosen = self._during("referenced_at", _REVIEWED_WITHIN)
        return self._viewpoints.filter(chosen, reference__isnull=False)

    def _drop_references(self) -> None:
        keys = list(self._referenced.values_list("pk", flat=True))
        for viewpoint in self._referenced.exclude(trouble=Trouble.MOVED):
            # The next frame becomes the reference, so a drift would no longer be compensated.
            if (drift := frame_cache.watch_of(viewpoint).motion) != STILL:
                move_outlines(viewpoint, drift)
        ReferenceFrame.objects.filter(pk__in=keys).delete()
        Viewpoint.objects.filter(pk__in=keys).update(referenced_at=None)
        # A recent frame is undated, but newer than its reference.
        older = self._viewpoints.filter(_between("referenced_at", None, self.until))
        ReferenceFrame.objects.filter(viewpoint__in=older).update(recent_jpeg=b"")

    def _showing(self) -> list[int]:
        """The viewpoints whose latest frame is to go."""
        return [
            key
            for key in self._viewpoints.values_list("pk", flat=True)
            if (received := frame_cache.latest(key))
            and (not self.since or self.since <= received.received_at)
            and (not self.until or received.received_at < self.until)
        ]

    def _forget_cached(self) -> None:
        keys = [f"received:{key}" for key in self._showing()]
        for key in self._viewpoints.values_list("pk", flat=True):
            keys += [f"{kind}:{key}" for kind in _WORKING_COPIES]
        cache.delete_many(keys)


def _between(field: str, since: datetime | None, until: datetime | None) -> Q:
    bounds: dict[str, Any] = {f"{field}__gte": since, f"{field}__lt": until}
    return Q(**{lookup: at for lookup, at in bounds.items() if at})
