"""Takes frames in, whether pushed by a camera or captured from one."""

from datetime import datetime, timedelta

from celery import current_app
from django.utils import timezone

from occupancy.cameras import source_of
from occupancy.models import Camera
from occupancy.pipeline import frame_cache
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.masks import masked


def receive_frame(
    camera: Camera, data: bytes, received_at: datetime, viewpoint_id: int | None = None
) -> None:
    """Queues a frame for analysis. A bad one is reported on its camera and raises BadInput."""
    masks = dict(camera.viewpoints.values_list("pk", "masks"))
    keys = list(masks)
    try:
        if not keys or viewpoint_id not in (None, *keys):
            raise BadInput("the camera has no such viewpoint")
        frame = inspect_frame(data)
        # The smallest decoding still meets any damage, so the sender hears of it.
        frame.decode(max_shrink=8)
    except BadInput as error:
        camera.report_fault(f"Frame refused: {error}")
        raise
    key = viewpoint_id or keys[0]
    frame_cache.put_latest(key, frame_cache.ReceivedFrame(masked(frame, masks[key]), received_at))
    current_app.send_task("occupancy.analyse", (key,), expires=frame_cache.IN_FLIGHT_S)


def capture_frame(camera_id: int) -> None:
    """Asks a polled camera for a frame, then ends the lease that the scheduler took on it."""
    if not (camera := Camera.objects.filter(pk=camera_id, is_enabled=True).first()):
        return
    started, cursor = timezone.now(), camera.cursor
    try:
        if captured := source_of(camera).capture(camera, started):
            cursor = captured.cursor
            receive_frame(camera, captured.data, timezone.now())
    except BadInput:
        pass  # Already reported on the camera.
    except OSError as error:
        # Without the path, which only site administrators may see.
        camera.report_fault(f"Capture failed: {error.strerror or error}")
    next_capture_at = started + timedelta(seconds=camera.interval_s)
    Camera.objects.filter(pk=camera_id).update(next_capture_at=next_capture_at, cursor=cursor)
