"""Takes frames in, whether pushed by a camera or captured from one."""

import logging
import threading
from datetime import datetime, timedelta

from celery import current_app
from django.db import connection
from django.utils import timezone

from occupancy import metrics
from occupancy.cameras import source_of
from occupancy.fetching.outcomes import Capture, pause_after
from occupancy.models import Camera, Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.loading import viewpoints_of
from occupancy.pipeline.placing import place, place_on_tour, prepared
from occupancy.pipeline.troubles import note_frame
from occupancy.pipeline.watching import Fit
from occupancy.vision.drift import glance_at
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame

logger = logging.getLogger(__name__)

# Any number of captures may wait for their cameras, but each that stores holds a connection.
_storing = threading.Semaphore(4)


def receive_frame(
    camera: Camera,
    data: bytes,
    received_at: datetime,
    viewpoint_id: int | None = None,
    viewpoints: list[Viewpoint] | None = None,
) -> None:
    """Queues a frame for analysis. A bad one is reported on its camera and raises BadInput.

    `viewpoints` are all of the camera's, if they have been loaded already.
    """
    viewpoints = viewpoints or viewpoints_of(camera)
    try:
        chosen = [each for each in viewpoints if viewpoint_id in (None, each.pk)]
        frames = _placed(chosen, data, received_at)
    except BadInput as error:
        metrics.count("frames_refused")
        camera.report_fault(f"Frame refused: {error}")
        raise
    metrics.count("frames_received")
    misfits = {}
    for viewpoint, received in frames.items():
        if received.placement.is_own or received.placement.fit == Fit.STRAY:
            _queue(viewpoint, received)
        else:
            misfits[viewpoint] = received
    if len(viewpoints) == 1 and _is_read_in_time(viewpoints[0], received_at):
        return
    heard_for = note_frame(camera, received_at)
    for viewpoint, received in misfits.items():
        if _is_overdue(viewpoint, received_at, heard_for):
            _queue(viewpoint, received)


def _is_read_in_time(viewpoint: Viewpoint, now: datetime) -> bool:
    """If so, its readings show well enough that its camera is heard from."""
    camera, read_at = viewpoint.camera, viewpoint.read_at
    return bool(read_at and now - read_at < camera.reading_lifetime / 2 and not camera.is_offline)


def _queue(viewpoint: Viewpoint, received: ReceivedFrame) -> None:
    frame_cache.put_latest(viewpoint.pk, received)
    current_app.send_task("occupancy.analyse", (viewpoint.pk,), expires=frame_cache.IN_FLIGHT_S)


def frames_by_view(
    camera: Camera, data: bytes, received_at: datetime
) -> dict[Viewpoint, ReceivedFrame]:
    """The frame, placed and masked, for its viewpoint; for all of a tour's when it fits none."""
    return _placed(viewpoints_of(camera), data, received_at)


def _placed(
    chosen: list[Viewpoint], data: bytes, received_at: datetime
) -> dict[Viewpoint, ReceivedFrame]:
    if not chosen:
        raise BadInput("the camera has no such viewpoint")
    watches = {viewpoint: frame_cache.watch_of(viewpoint) for viewpoint in chosen}
    with metrics.timed("placing"):
        grey = glance_at(frame := inspect_frame(data))
        # Until a tour has a reference frame, its frames are the first view's.
        if len(chosen) == 1 or not any(viewpoint.referenced_at for viewpoint in chosen):
            placements = {chosen[0]: place(chosen[0], watches[chosen[0]], grey)}
        else:
            placements = place_on_tour(watches, grey)
        return prepared(frame, grey, placements, received_at)


def _is_overdue(viewpoint: Viewpoint, now: datetime, heard_for: timedelta) -> bool:
    """Frames between presets are dropped, until the tour fails to come back to this one."""
    placed_at = frame_cache.watch_of(viewpoint).placed_at or viewpoint.referenced_at or now
    return min(now - placed_at, heard_for) > viewpoint.camera.reading_lifetime


def capture_frame(camera_id: int) -> None:
    """Asks a polled camera for a frame, then ends the lease that the scheduler took on it."""
    if not (camera := Camera.objects.filter(pk=camera_id, is_enabled=True).first()):
        return
    if source_of(camera).may_stall:
        # The lease keeps it to one thread a camera, and the worker's own are free at once.
        threading.Thread(target=_capture_apart, args=(camera,), daemon=True).start()
    else:
        _store(camera, started := timezone.now(), _attempt(camera, started))


def _capture_apart(camera: Camera) -> None:
    try:
        outcome = _attempt(camera, started := timezone.now())
        with _storing:
            try:
                _store(camera, started, outcome)
            finally:
                connection.close()
    except Exception:
        logger.exception("The capture of camera %d failed", camera.pk)


def _attempt(camera: Camera, now: datetime) -> Capture | OSError | None:
    try:
        return source_of(camera).capture(camera, now)
    except OSError as error:
        return error


def _store(camera: Camera, started: datetime, outcome: Capture | OSError | None) -> None:
    unchanged = Camera.objects.filter(pk=camera.pk, configured_at=camera.configured_at)
    if not (current := unchanged.first()):
        return
    cursor, failures = current.cursor, 0
    next_capture_at = started + timedelta(seconds=current.interval_s)
    if isinstance(outcome, OSError):
        # Without the path, which only site administrators may see.
        current.report_fault(f"Capture failed: {outcome.strerror or outcome}")
        failures = current.failures + 1
        pause = timedelta(seconds=pause_after(failures))
        next_capture_at = max(next_capture_at, timezone.now() + pause)
    elif outcome:
        cursor = outcome.cursor
        try:
            receive_frame(current, outcome.data, timezone.now())
        except BadInput:
            failures = current.failures + 1  # Already reported on the camera.
    unchanged.update(next_capture_at=next_capture_at, cursor=cursor, failures=failures)
