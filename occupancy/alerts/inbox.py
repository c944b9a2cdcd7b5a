"""Opens and closes alerts, and tells the lot's members of each change."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import QuerySet

from occupancy.alerts.serializers import AlertSerializer
from occupancy.live import messages
from occupancy.models import Alert, Camera


def announce(alert: Alert) -> None:
    messages.send_to_members(alert.lot_id, {"type": "alert", "alert": AlertSerializer(alert).data})


def raise_camera_alert(camera: Camera, kind: str, now: datetime, detail: str = "") -> Alert:
    """Gives the camera's ongoing alert of this kind, opening one if there is none."""
    alert, is_new = Alert.objects.get_or_create(
        camera=camera,
        kind=kind,
        closed_at=None,
        defaults={"lot_id": camera.lot_id, "opened_at": now, "details": {"detail": detail}},
    )
    if is_new:
        announce(alert)
    return alert


def close_camera_alerts(camera: Camera, kinds: Iterable[str], now: datetime) -> None:
    """One query when there are none, so it suits every good frame."""
    close(Alert.objects.filter(camera=camera, kind__in=list(kinds)), now)


def close(alerts: QuerySet[Alert], now: datetime) -> None:
    _update_each(alerts.filter(closed_at=None), closed_at=now)


def _update_each(alerts: QuerySet[Alert], **fields: object) -> None:
    """Conditional updates, so that of two racing callers only one announces the change."""
    for key in list(alerts.values_list("pk", flat=True)):
        if alerts.filter(pk=key).update(**fields):
            announce(Alert.objects.get(pk=key))
