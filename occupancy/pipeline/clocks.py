"""Copes with servers' clocks. A camera's own clock is never consulted."""

from datetime import datetime, timedelta

from django.db.models.functions import Now

from occupancy.models import Camera, Cause, Slot, StateChange, Viewpoint, ViewSurvey
from occupancy.pipeline.states import announce, locked_lot, settle

MAX_SKEW = timedelta(seconds=30)


def forget_the_future(now: datetime) -> None:
    """A scheduler's duty. Once a clock is put back, its frames would shut all newer ones out."""
    # The database's clock must agree, or one slow scheduler would discard everything.
    ahead = Viewpoint.objects.filter(read_at__gt=now + MAX_SKEW).filter(
        read_at__gt=Now() + MAX_SKEW
    )
    for key, camera, lot_id in ahead.values_list("pk", "camera", "camera__lot"):
        with locked_lot(lot_id) as lot:
            if not ahead.filter(pk=key).update(readings={}, read_at=None, fresh_until=None):
                continue
            Camera.objects.filter(pk=camera).update(next_capture_at=now)
            ViewSurvey.objects.filter(pk=key).update(surveyed_at=now, fresh_until=now)
            slots = Slot.objects.filter(views__viewpoint=key)
            slots.filter(state_since__gt=now).update(state_since=now)
            StateChange.objects.filter(slot__in=slots, at__gt=now).update(at=now)
            announce(lot, settle(lot, slots, now, Cause.CAMERA_SILENT))
