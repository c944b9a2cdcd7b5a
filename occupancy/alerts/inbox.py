"""Opens and closes alerts, and tells the lot's members of each change."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from occupancy.alerts import zones
from occupancy.alerts.serializers import SHOWN_ALERTS, AlertSerializer
from occupancy.live import messages
from occupancy.models import Alert, Camera, Lot, ViewSurvey
from occupancy.models.alerts import PARKING_KINDS
from occupancy.notices import outbox


def raise_alert(
    lot: Lot, kind: str, now: datetime, slots: Iterable[int] = (), **fields: Any
) -> Alert:
    """Lock the lot first, and see that its cause has no ongoing alert."""
    raise_alerts([(alert := Alert(lot=lot, kind=kind, opened_at=now, **fields), slots)])
    return alert


def raise_alerts(unsaved: Sequence[tuple[Alert, Iterable[int]]]) -> None:
    """Several of one locked lot, each with its slots, in as many queries as one takes."""
    if not unsaved:
        return
    link = Alert.slots.through
    with transaction.atomic():
        saved = Alert.objects.bulk_create(alert for alert, _ in unsaved)
        link.objects.bulk_create(
            link(alert=alert, slot_id=slot) for alert, slots in unsaved for slot in set(slots)
        )
        _announce([alert.pk for alert in saved], outbox.OPENED)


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
        _announce([alert.pk], outbox.OPENED)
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
    """Of one lot. Rows are locked, so that of two racing callers only one announces the change."""
    if not alerts.exists():
        return False
    with transaction.atomic():
        locked = alerts.select_for_update(no_key=True, of=("self",)).order_by("pk")
        if keys := list(locked.values_list("pk", flat=True)):
            Alert.objects.filter(pk__in=keys).update(**fields)
            _announce(keys, event)
    return bool(keys)


def _announce(keys: list[int], event: str) -> None:
    """In the transaction of the change, so that it and its deliveries stand or fall together."""
    alerts = list(SHOWN_ALERTS.filter(pk__in=keys).select_related("lot").order_by("pk"))
    lot, shown = alerts[0].lot, AlertSerializer(alerts, many=True).data
    outbox.note_alerts(lot, event, list(zip(alerts, shown, strict=True)))
    for each in shown:
        messages.send_to_members(lot.pk, {"type": "alert", "alert": each})
