"""A running installation that has been in use for a while.

The lot `main` has the cameras, labels and alerts, and a month of history. In `wide` one camera sees
as many slots. `old` stays at 100 slots while its history grows, so no job grows a hundredfold.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone

from benchmarks.everything.inputs import SLOTS_A_CAMERA, Inputs, layout_of
from benchmarks.everything.measuring import Meter
from occupancy import access, editing
from occupancy.history.rollups import catch_up
from occupancy.models import (
    Activity,
    Alert,
    AuditSample,
    Delivery,
    Listing,
    Lot,
    Role,
    Slot,
    ViewCalibration,
    Viewpoint,
    ViewSurvey,
)
from occupancy.vision.layout import parse_layout
from occupancy.vision.model_file import SHIPPED_MODEL
from tests.support.processes import eventually
from training.labels.store import NewFiles, digest_of
from training.models import Label, Origin, Source, Status, TrainingRun
from training.simulated_history import simulated_changes


class World:
    def __init__(self, site: Any, inputs: Inputs, hooks: Any, mail: Any) -> None:
        self.site, self.inputs, self.hooks, self.mail = site, inputs, hooks, mail
        self.meter = Meter(lambda: [process.popen.pid for process in site.processes.values()])
        self.now, self.frames = timezone.now(), inputs.frames(8)
        self.tokens: dict[int, str] = {}
        """By viewpoint key: its camera's."""
        self.keys: dict[str, Any] = {"today": self.now.date()}
        """What a name in braces stands for in an address."""
        with transaction.atomic():
            self._fill()
        self._show_frames()
        with transaction.atomic():
            self._add_alerts(Lot.objects.get(slug="main"))

    def push(self, viewpoint: int, frame: bytes) -> None:
        headers = {"Authorization": f"Bearer {self.tokens[viewpoint]}"}
        self.site.http.post("/api/v1/frames/", content=frame, headers=headers).raise_for_status()

    def _show_frames(self) -> None:
        """The cameras of `main` see one scene, so the first's calibration and survey serve all."""
        first, *others, wide = self.tokens
        self.push(first, self.frames[0].read())
        self.push(wide, self.inputs.overview.read())
        eventually(lambda: ViewSurvey.objects.count() == 2, 120)
        for row in ViewCalibration.objects.get(pk=first), ViewSurvey.objects.get(pk=first):
            for row.pk in others:
                row.save()
        ViewSurvey.objects.exclude(pk=first).update(tracks=[])
        Lot.objects.update(finds_vehicles=False)
        for key in others:
            self.push(key, self.frames[0].read())
        eventually(lambda: not Viewpoint.objects.filter(read_at=None).exists(), 120)
        self.meter.wait_until_idle(0.2)
        Lot.objects.update(finds_vehicles=True)

    def _fill(self) -> None:
        inputs, keys = self.inputs, self.keys
        User.objects.update(email="admin@parkweb.test")
        main, wide, old = map(self._add_lot, ("main", "wide", "old"))
        views = [
            self._add_camera(main, layout_of(self.frames[0].labels, f"{n}-" if n else ""))
            for n in range(inputs.cameras)
        ]
        keys["wide_view"] = self._add_camera(wide, layout_of(inputs.overview.labels)).pk
        for lot in [old, *(self._add_lot(f"lot-{n}") for n in range(inputs.lots - 3))]:
            level = lot.first_level()
            Slot.objects.bulk_create(Slot(lot=lot, level=level, name=str(n)) for n in range(100))
        self._add_history(main, "month_ago", 30)
        self._add_history(old, "long_ago", inputs.days)
        self._add_labels(main, views[0])
        self._add_audits(main)
        for number in range(inputs.lots):
            main.memberships.create(user=User.objects.create(username=number), role=Role.VIEWER)
        model, run = SHIPPED_MODEL.read_bytes(), TrainingRun(lot=main, status=Status.CANCELLED)
        run.save()
        stored = NewFiles().save(f"{main.storage_folder}/models/first.pwm", model)
        main.model_versions.create(number=1, run=run, storage_key=stored, digest=digest_of(model))
        keys |= {
            "view": views[0].pk,
            "camera": views[0].camera_id,
            "level": main.first_level().pk,
            "wide_level": wide.first_level().pk,
            "slot": main.slots.earliest("pk").pk,
            "label": Label.objects.earliest("pk").pk,
            "frames": list(main.training_frames.values_list("pk", flat=True)),
        }

    def _add_lot(self, slug: str) -> Lot:
        lot = Lot.objects.create(slug=slug, name=slug.title(), is_public=True, debounce_s=0)
        latitude, longitude = self.inputs.rng.normal((48.85, 2.35), 0.02)
        Listing.objects.create(lot=lot, latitude=latitude, longitude=longitude)
        return lot

    def _add_camera(self, lot: Lot, layout: dict[str, Any]) -> Viewpoint:
        token, digest = access.new_token("pwc")
        name = f"Camera {len(self.tokens):02}"
        camera = editing.add_camera(lot, name=name, interval_s=3600, token_digest=digest)
        editing.apply_layout(viewpoint := camera.viewpoints.get(), parse_layout(layout))
        self.tokens[viewpoint.pk] = token
        return viewpoint

    def _add_history(self, lot: Lot, first_day: str, days: int) -> None:
        slots, start = list(lot.slots.values_list("pk", flat=True)), self.now - timedelta(days)
        changes = simulated_changes(slots, start, self.now, "shops", self.inputs.seed)
        stored = connection.ops.adapt_datetimefield_value
        # As model instances they would take longer than all the requests.
        connection.cursor().executemany(
            "INSERT INTO occupancy_statechange (at, slot_id, state, cause) "
            "VALUES (%s, %s, %s, 'reading')",
            [(stored(datetime.fromtimestamp(s, UTC)), slot, state) for s, slot, state in changes],
        )
        catch_up(lot.pk, self.now)
        self.keys[first_day] = start.date()

    def _add_labels(self, lot: Lot, viewpoint: Viewpoint) -> None:
        """People's labels, and on other frames as many of the model's."""
        rng, slots, labels = self.inputs.rng, dict(lot.slots.values_list("name", "pk")), []
        frames = self.inputs.frames(2 * self.inputs.labels // SLOTS_A_CAMERA)
        for number, frame in enumerate(frames):
            row = NewFiles().frame(
                lot,
                frame.read(),
                viewpoint=viewpoint,
                name=frame.name,
                taken_at=self.now - timedelta(6 * (1 - number / len(frames))),
                origin=Origin.PERIODIC,
            )
            row.save()
            labels += [
                Label(
                    frame=row,
                    slot_id=slots[label.slot],
                    outline=np.asarray(label.outline).tolist(),
                    occupied=label.occupied,
                    source=(Source.PERSON, Source.MODEL)[number % 2],
                    p_occupied=abs(bool(label.occupied) - rng.beta(0.5, 10)),
                    signature=rng.integers(-60, 60, 256, np.int8).tobytes(),
                )
                for label in frame.labels
            ]
        Label.objects.bulk_create(labels, 2000)

    def _add_audits(self, lot: Lot) -> None:
        """Reviewed, and with their pictures expired."""
        rng, slots = self.inputs.rng, list(lot.slots.values_list("pk", flat=True))
        for days in range(1, 1 + self.inputs.audits):
            at = self.now - timedelta(days)
            audit = lot.audits.create(starts_at=at, ends_at=at)
            AuditSample.objects.bulk_create(
                AuditSample(audit=audit, slot_id=int(slot), reading=state, answer=state)
                for slot, state in zip(
                    rng.choice(slots, 100), rng.choice(["free", "occupied"], 100), strict=True
                )
            )

    def _add_alerts(self, lot: Lot) -> None:
        """A twentieth are open. Each has a delivery, and a line in the activity log."""
        rng, picture = self.inputs.rng, ContentFile(self.frames[0].read())
        times = sorted(self.now - timedelta(d) for d in rng.uniform(0, 13, self.inputs.alerts))
        alerts = Alert.objects.bulk_create(
            Alert(
                lot=lot,
                kind="over_line",
                camera_id=self.keys["camera"],
                details={"overhang_m": 0.6, "since": at.isoformat()},
                picture_key=default_storage.save(f"{lot.storage_folder}/alerts/{n}.jpg", picture),
                opened_at=at,
                closed_at=at + timedelta(minutes=20) if n < 0.95 * len(times) else None,
            )
            for n, at in enumerate(times)
        )
        slots, link = list(lot.slots.values_list("pk", flat=True)), Alert.slots.through
        link.objects.bulk_create(link(alert=a, slot_id=int(rng.choice(slots))) for a in alerts)
        Activity.objects.bulk_create(
            Activity(lot=lot, at=at, username="admin", summary=f"Acknowledged alert {number}")
            for number, at in enumerate(times)
        )
        transaction.on_commit(lambda: self._add_webhook(times))
        self.keys["alert"] = alerts[-1].pk

    def _add_webhook(self, times: list[datetime]) -> None:
        key = self.site.call("POST", "lots/main/webhooks", {"url": self.hooks.url})["key"]
        failed = Delivery.objects.bulk_create(
            Delivery(outlet_id=key, event="alert.opened", body="{}", status="failed", finished_at=t)
            for t in times
        )
        self.keys |= {"webhook": key, "deliveries": [delivery.pk for delivery in failed]}
