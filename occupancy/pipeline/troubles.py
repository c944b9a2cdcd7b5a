"""Keeps one alert open for as long as a camera is offline, frozen, covered or moved."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.cache import cache
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from occupancy.alerts.inbox import close_camera_alerts, raise_camera_alert
from occupancy.models import Camera, Trouble, Viewpoint
from occupancy.pipeline.states import locked_lot

_OFFLINE = "camera_offline"
_HEARD_S = 24 * 3600
# While the server was down no camera could be heard, which is no fault of theirs.
_STARTED_AT = timezone.now()


class _Heard(NamedTuple):
    since: datetime
    last: datetime


def note_frame(camera: Camera, now: datetime) -> timedelta:
    """Returns how long the camera's frames have been coming without a gap."""
    heard = cache.get(key := f"heard:{camera.pk}")
    since = heard.since if heard and now - heard.last < camera.reading_lifetime else now
    cache.set(key, _Heard(since, now), _HEARD_S)
    if camera.is_offline:
        with transaction.atomic():
            Camera.objects.filter(pk=camera.pk).update(is_offline=False)
            close_camera_alerts(camera, [_OFFLINE], now)
        camera.is_offline = False
    return now - since


def notice_offline_cameras(now: datetime) -> None:
    """A scheduler's duty. A camera that has neither sent nor failed is still being set up."""
    watched = Camera.objects.filter(is_enabled=True, is_offline=False)
    fresh = Viewpoint.objects.filter(fresh_until__gt=now).values("camera")
    cameras = watched.exclude(pk__in=fresh).annotate(read_at=Max("viewpoints__read_at"))
    for camera in cameras.exclude(read_at=None, failures=0):
        last = max(camera.read_at or _STARTED_AT, camera.configured_at, _STARTED_AT)
        if now - last <= camera.reading_lifetime:
            continue
        # Frames also go unread when they fit no view of a tour, or when the workers are behind.
        heard = cache.get(f"heard:{camera.pk}")
        if heard and now - heard.last <= camera.reading_lifetime:
            continue
        with transaction.atomic():
            if watched.filter(pk=camera.pk).update(is_offline=True):
                raise_camera_alert(camera, _OFFLINE, now, camera.fault or "No frames are arriving.")


def set_trouble(viewpoint: Viewpoint, trouble: str, now: datetime, fault: str = "") -> None:
    """An empty `trouble` ends it."""
    if trouble == viewpoint.trouble:
        return
    viewpoint.trouble = trouble
    with locked_lot(viewpoint.camera.lot_id):
        enabled = Viewpoint.objects.filter(pk=viewpoint.pk, camera__is_enabled=True)
        if enabled.update(trouble=trouble) and trouble:
            detail = f"{fault[:1].upper()}{fault[1:]}."
            raise_camera_alert(viewpoint.camera, f"camera_{trouble}", now, detail)
        close_ended_alerts(viewpoint.camera, now)


def close_ended_alerts(camera: Camera, now: datetime) -> None:
    ended = set(Trouble.values) - set(camera.viewpoints.values_list("trouble", flat=True))
    close_camera_alerts(camera, [f"camera_{trouble}" for trouble in ended], now)


def stop_watching(camera: Camera) -> None:
    """Call it while `editing`, which closes a disabled camera's alerts."""
    camera.viewpoints.update(trouble="")
    camera.is_offline = False
    camera.save(update_fields=["is_offline"])
