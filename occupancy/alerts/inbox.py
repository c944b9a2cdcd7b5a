"""Opens and closes alerts, and tells the lot's members of each change."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from occupancy.alerts import zones
from occupancy.alerts.serializers import AlertSerializer
from occupancy.live import messages
from occupancy.models import Alert, Camera, Lot, ViewSurvey
from occupancy.models.alerts import PARKING_KINDS
from occupancy.notices import outbox


@transaction.atomic
def raise_alert(
    lot: Lot, kind: str, now: datetime, slots: Iterable[int] = (), **fields: Any
) -> Alert:
    """Lock the lot first, and see that its cause has no ongoing alert."""
    alert = Alert.objects.create(lot=lot, kind=kind, opened_at=now, **fields)
    alert.slots.add(*slots)
    _announce(alert, outbox.OPENED)
    return alert


@transaction.atomic
def raise_camera_alert(camera: Camera, kind: str, now: datetime, detail: str = "") -> Alert:
    """Gives the camera's ongoing alert of this kind, opening one if there is none."""
    alert, is_new = Alert.objects.get_or_create(
        camera=camera,
        kind=kind,
        closed_at=None,
        defaults={"lot_id": camera.lot_id, "opened_at": now, "details": {"detail": detail}},
    )
    if is_new:
        _announce(alert, outbox.OPENED)
    return alert


def close_camera_alerts(camera: Camera, kinds: Iterable[str], now: datetime) -> None:
    """One query when there are none, so it suits every good frame."""
    close(Alert.objects.filter(camera=camera, kind__in=list(kinds)), now)


def close(alerts: QuerySet[Alert], now: datetime) -> None:
    _update_each(alerts.filter(closed_at=None), "alert.closed", closed_at=now)


def reopen(key: int) -> bool:
    """Whether there was such a closed alert."""
    closed = Alert.objects.filter(pk=key).exclude(closed_at=None)
    return _update_each(closed, "alert.reopened", closed_at=None)


def acknowledge(alert: Alert, user: User, now: datetime) -> None:
    unseen = Alert.objects.filter(pk=alert.pk, acknowledged_at=None)
    _update_each(unseen, "alert.acknowledged", acknowledged_at=now, acknowledged_by=user)


def dismiss(alert: Alert, user: User, now: datetime) -> None:
    listed = Alert.objects.filter(pk=alert.pk, dismissed_at=None)
    _update_each(listed, "alert.dismissed", dismissed_at=now, dismissed_by=user)


def restore(alert: Alert) -> None:
    dismissed = Alert.objects.filter(pk=alert.pk).exclude(dismissed_at=None)
    _update_each(dismissed, "alert.restored", dismissed_at=None, dismissed_by=None)


def close_unwatched(lot: Lot, now: datetime) -> None:
    """After an edit: no frame will come to close the alerts of what it removed or turned off."""
    zones.follow_edits(lot)
    surveys = ViewSurvey.objects.filter(viewpoint__camera__lot=lot)
    idle = surveys.filter(viewpoint__camera__is_enabled=False) if lot.finds_vehicles else surveys
    idle.delete()
    ongoing = Alert.objects.ongoing().filter(lot=lot)
    close(ongoing.filter(kind__startswith="camera_").exclude(camera__is_enabled=True), now)
    if parking := ongoing.filter(kind__in=PARKING_KINDS):
        watching = surveys.values_list("tracks", flat=True) if lot.raises_parking_alerts else []
        held = {track["alert"] for tracks in watching for track in tracks if "alert" in track}
        close(parking.exclude(pk__in=held), now)


def _update_each(alerts: QuerySet[Alert], event: str, **fields: object) -> bool:
    """Conditional updates, so that of two racing callers only one announces the change."""
    was_any = False
    for key in list(alerts.values_list("pk", flat=True)):
        with transaction.atomic():
            if alerts.filter(pk=key).update(**fields):
                _announce(Alert.objects.select_related("lot").get(pk=key), event)
                was_any = True
    return was_any


def _announce(alert: Alert, event: str) -> None:
    """In the transaction of the change, so that it and its deliveries stand or fall together."""
    shown = AlertSerializer(alert).data
    outbox.note_alert(alert, event, shown)
    messages.send_to_members(alert.lot_id, {"type": "alert", "alert": shown})
