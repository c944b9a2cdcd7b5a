"""One alert for a whole site that has gone down, beside those of its cameras."""

from datetime import datetime

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from occupancy.alerts import inbox
from occupancy.models import Alert, AlertKind, Camera, Viewpoint
from occupancy.pipeline.states import locked_lot

_FEWEST_CAMERAS = 2


def working_cameras() -> QuerySet[Camera]:
    """Those that are enabled and past being set up, whether or not they are online."""
    has_sent = Exists(Viewpoint.objects.filter(camera=OuterRef("pk")).exclude(read_at=None))
    return Camera.objects.filter(has_sent | Q(failures__gt=0) | Q(is_offline=True), is_enabled=True)


def check_outages(now: datetime) -> None:
    """Two queries while nothing changes, however many lots there are."""
    ongoing = Alert.objects.ongoing().filter(kind=AlertKind.SITE_DOWN)
    troubled = Alert.objects.ongoing().filter(kind=AlertKind.CAMERA_OFFLINE).values("lot")
    down = _down(working_cameras().filter(lot__in=troubled))
    for key in down.keys() ^ set(ongoing.values_list("lot", flat=True)):
        with locked_lot(key) as lot:
            if not (cameras := _down(working_cameras().filter(lot=lot)).get(key)):
                inbox.close(ongoing.filter(lot=lot), now)
            elif not ongoing.filter(lot=lot).exists():
                detail = f"All {cameras} cameras are offline. Check the site's power and network."
                inbox.raise_alert(lot, AlertKind.SITE_DOWN, now, details={"detail": detail})


def _down(cameras: QuerySet[Camera]) -> dict[int, int]:
    """The number of cameras, by the key of each lot where all are offline."""
    tallies = cameras.values("lot").annotate(
        total=Count("pk"), online=Count("pk", filter=Q(is_offline=False))
    )
    return dict(tallies.filter(online=0, total__gte=_FEWEST_CAMERAS).values_list("lot", "total"))
