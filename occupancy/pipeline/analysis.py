"""Reads a viewpoint's newest frame and records what it shows."""

import logging
from dataclasses import dataclass

from django.conf import settings
from django.utils.module_loading import import_string

from occupancy.live import messages
from occupancy.models import Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.fusion import view_weights
from occupancy.pipeline.readers import reader_for
from occupancy.pipeline.states import Change, record_readings
from occupancy.vision.errors import BadInput
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import FrameReading

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AnalysedFrame:
    """What the functions in the FRAME_OBSERVERS setting are called with."""

    viewpoint: Viewpoint
    received: ReceivedFrame
    slots: list[int]
    outlines: Outlines
    reading: FrameReading
    changes: list[Change]


def analyse_frame(viewpoint_id: int) -> None:
    if not (received := frame_cache.claim_latest(viewpoint_id)):
        return
    enabled = Viewpoint.objects.filter(camera__is_enabled=True).select_related("camera__lot")
    if not (viewpoint := enabled.defer("readings").filter(pk=viewpoint_id).first()):
        return
    camera, frame = viewpoint.camera, received.frame
    views = dict(viewpoint.slot_views.values_list("slot", "outline"))
    slots, outlines = list(views), Outlines(list(views.values()))
    try:
        reading = reader_for(camera.lot).read(frame, outlines, frame_cache.gate_memory(viewpoint))
    except BadInput as error:
        camera.report_fault(f"Frame not read: {error}")
        return
    weights = view_weights(outlines, frame.width, frame.height).round(4).tolist()
    readings = zip(slots, reading.known(), weights, strict=True)
    known = {slot: (p, weight) for slot, p, weight in readings if p is not None}
    viewpoint.frame_width, viewpoint.frame_height = frame.width, frame.height
    if (changes := record_readings(viewpoint, known, received.received_at)) is None:
        return
    frame_cache.put_gate_memory(viewpoint, reading.memory)
    camera.report_fault(f"Frame unusable: {reading.fault}" if reading.fault else "")
    messages.send_to_members(camera.lot_id, {"type": "frame", "viewpoint": viewpoint.pk})
    _tell_observers(AnalysedFrame(viewpoint, received, slots, outlines, reading, changes))


def _tell_observers(analysed: AnalysedFrame) -> None:
    for path in settings.FRAME_OBSERVERS:
        try:
            import_string(path)(analysed)
        except Exception:
            logger.exception("The frame observer %s failed", path)
