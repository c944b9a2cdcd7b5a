"""Reads a viewpoint's newest frame and records what it shows."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string

from occupancy import metrics
from occupancy.live import messages
from occupancy.models import Camera, Viewpoint
from occupancy.pipeline import frame_cache, references
from occupancy.pipeline.changes import Change
from occupancy.pipeline.clocks import MAX_SKEW
from occupancy.pipeline.frame_cache import Notes, ReceivedFrame
from occupancy.pipeline.fusion import view_weights
from occupancy.pipeline.loading import enabled_viewpoint
from occupancy.pipeline.masking import with_current_masks
from occupancy.pipeline.placing import place
from occupancy.pipeline.readers import reader_and_fault
from occupancy.pipeline.slot_views import SlotViews, slot_views_of
from occupancy.pipeline.states import record_readings
from occupancy.pipeline.troubles import set_trouble
from occupancy.pipeline.watching import Fit, Placement, Verdict, Watch
from occupancy.vision.drift import glance_at
from occupancy.vision.errors import BadInput
from occupancy.vision.gating import GateMemory
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import FrameReading, SlotReader, decode_for
from occupancy.vision.usability import frame_fault

logger = logging.getLogger(__name__)

_LATE = timedelta(seconds=2)


@dataclass(frozen=True)
class AnalysedFrame:
    """What the functions in the FRAME_OBSERVERS setting are called with."""

    viewpoint: Viewpoint
    received: ReceivedFrame
    slots: list[int]
    outlines: Outlines
    """As stored. They fit `received.frame` whenever the reading knows any slot."""
    reading: FrameReading
    changes: list[Change]
    notes: Notes
    """Observers may add their own."""
    waiting: dict[str, Any]
    is_late: bool
    """The workers are behind, so whatever can be left undone should be."""


def analyse_frame(viewpoint_id: int, clock: datetime | None = None) -> None:
    """Given the worker's `clock`, it leaves a frame unread that is already stale."""
    kept = frame_cache.kept_for(viewpoint_id)
    if not (kept and (viewpoint := enabled_viewpoint(viewpoint_id))):
        metrics.count("frames_dropped")
        return
    age = clock - kept.received.received_at if clock else timedelta()
    # In a backlog, the first of a viewpoint's tasks has read the frame that the others would.
    if viewpoint.read_at == kept.received.received_at or not _is_current(viewpoint.camera, age):
        metrics.count("frames_dropped")
        return
    notes, watch = kept.notes, kept.notes.watch(viewpoint)
    received = _brought_up_to_date(viewpoint, kept.received, watch)
    camera, frame, now = viewpoint.camera, received.unaligned, received.received_at
    # Moving the outlines to the frame costs far less than moving the frame to them.
    views = slot_views_of(viewpoint, received.placement.motion)
    reader, model_fault = reader_and_fault(camera.lot)
    # Other outlines or another model make remembered readings worthless.
    gate_basis = viewpoint.revision, camera.lot.model_digest, bool(model_fault)
    try:
        with metrics.timed("reading"):
            reading = _read(reader, received, views, notes.get("gate", gate_basis))
    except BadInput as error:
        metrics.count("frames_unread")
        camera.report_fault(f"Frame not read: {error}")
        return
    verdict = Verdict(None, "")
    if views.slots:
        look = replace(received.look, fault=reading.fault)
        watch, verdict = watch.after(received.placement, look, now)
    if verdict.fault:
        reading = FrameReading.of_nothing(views.outlines, verdict.fault)
    weights = view_weights(views.outlines, frame.width, frame.height).round(4).tolist()
    readings = zip(views.slots, reading.known(), weights, strict=True)
    known = {slot: (p, weight) for slot, p, weight in readings if p is not None}
    viewpoint.frame_width, viewpoint.frame_height = frame.width, frame.height
    with metrics.timed("storing"):
        changes = record_readings(viewpoint, known, now)
    if changes is None:
        metrics.count("frames_dropped")
        return
    metrics.count("frames_read")
    if views.slots and not verdict.fault:
        watch = references.keep_up(viewpoint, received, watch)
    notes.set("watch", watch, viewpoint.referenced_at)
    notes.set("gate", reading.memory, gate_basis)
    if verdict.trouble is not None:
        set_trouble(viewpoint, verdict.trouble, now, verdict.fault or "")
    fallback = model_fault and f"Read by the shipped model: {model_fault}"
    camera.report_fault(f"Frame unusable: {verdict.fault}" if verdict.fault else fallback)
    messages.send_to_members(camera.lot_id, {"type": "frame", "viewpoint": viewpoint.pk})
    outlines = slot_views_of(viewpoint).outlines
    seen = viewpoint, received, views.slots, outlines, reading, changes
    with metrics.timed("observing"):
        _tell_observers(AnalysedFrame(*seen, notes, kept.waiting, is_late=age > _LATE))
        frame_cache.leave(viewpoint.pk, notes)


def _is_current(camera: Camera, age: timedelta) -> bool:
    metrics.observe("inference_lag", age.total_seconds())
    if age < -MAX_SKEW:
        camera.report_fault("Frame not read: the servers' clocks disagree; set them by NTP")
    return -MAX_SKEW <= age < camera.reading_lifetime


def _brought_up_to_date(
    viewpoint: Viewpoint, received: ReceivedFrame, watch: Watch
) -> ReceivedFrame:
    """The masks or the reference frame may have changed while the frame waited."""
    placement = received.placement
    if placement.referenced_at != viewpoint.referenced_at:
        placement = place(viewpoint, watch, glance_at(received.unaligned))
    # Whoever draws the slots anew on a moved camera has realigned it.
    is_misplaced = placement.fit in (Fit.MOVED, Fit.LOST)
    if is_misplaced and placement.is_own and references.was_redrawn(viewpoint, watch):
        placement = Placement(referenced_at=viewpoint.referenced_at)
    return with_current_masks(viewpoint, replace(received, placement=placement))


def _read(
    reader: SlotReader, received: ReceivedFrame, views: SlotViews, memory: GateMemory | None
) -> FrameReading:
    """Its `fault` is about the pixels alone, wherever the camera points."""
    frame, look, outlines = received.unaligned, received.look, views.outlines
    if look.fault or not views.slots:
        return FrameReading.of_nothing(outlines, look.fault)
    if not received.placement.fits_outlines:
        fault = None if look.is_judged else frame_fault(decode_for(frame, outlines)[1])
        return FrameReading.of_nothing(outlines, fault)
    reading = reader.read(frame, outlines, memory, is_usable=look.is_judged)
    return replace(reading, probabilities=np.where(views.hidden, np.nan, reading.probabilities))


def _tell_observers(analysed: AnalysedFrame) -> None:
    for path in settings.FRAME_OBSERVERS:
        try:
            import_string(path)(analysed)
        except Exception:
            logger.exception("The frame observer %s failed", path)
