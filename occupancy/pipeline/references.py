"""Keeps each viewpoint's reference frame: the picture that its outlines are known to fit."""

import zlib
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from occupancy.models import ReferenceFrame, Viewpoint
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.remembering import Remembered
from occupancy.pipeline.slot_views import slot_views_of
from occupancy.pipeline.watching import Fit, Watch
from occupancy.vision.drift import Reference, glance_at
from occupancy.vision.frames import EncodedFrame, encode_jpeg, inspect_frame, shrunk

_STORED_PX = 1280
_RECENT_PX = 640
_REFRESH_AFTER = timedelta(minutes=5)
_OVERWRITE: dict[str, Any] = {
    "update_conflicts": True,
    "unique_fields": ["viewpoint"],
    "update_fields": ["jpeg", "recent_jpeg", "outline_digests"],
}
_references = Remembered[Reference | None]()


def reference_of(viewpoint: Viewpoint, watch: Watch) -> Reference | None:
    """None also for one too plain or too much masked to match."""
    if not viewpoint.referenced_at:
        return None
    version = viewpoint.referenced_at, watch.refreshed_at
    return _references.get(viewpoint.pk, version, lambda: _loaded(viewpoint.pk))


def _loaded(key: int) -> Reference | None:
    if not (stored := ReferenceFrame.objects.filter(pk=key).first()):
        return None
    jpegs = filter(None, (stored.jpeg, stored.recent_jpeg))
    reference = Reference(*(glance_at(inspect_frame(bytes(jpeg))) for jpeg in jpegs))
    return reference if reference.can_locate else None


def adopt(viewpoint: Viewpoint, frame: EncodedFrame) -> None:
    """Makes this frame the reference, unless another has been chosen meanwhile."""
    jpeg = encode_jpeg(shrunk(frame.decode(frame.width / _STORED_PX), _STORED_PX))
    stored = ReferenceFrame(
        viewpoint_id=viewpoint.pk, jpeg=jpeg, outline_digests=_digests(viewpoint)
    )
    unchanged = Viewpoint.objects.filter(
        pk=viewpoint.pk, referenced_at=viewpoint.referenced_at, masks=viewpoint.masks
    )
    with transaction.atomic():
        if unchanged.update(referenced_at=(now := timezone.now())):
            ReferenceFrame.objects.bulk_create([stored], **_OVERWRITE)
            viewpoint.referenced_at = now


def keep_up(viewpoint: Viewpoint, received: ReceivedFrame, watch: Watch) -> Watch:
    """Learns from a usable frame that the outlines fit. The first becomes the reference."""
    now = received.received_at
    if received.placement.fit == Fit.UNCHECKED:
        # One too plain to match is replaced now and then, since daylight may bring a better one.
        if not (_is_refresh_due(watch, now) or reference_of(viewpoint, watch)):
            return watch
        adopt(viewpoint, received.unaligned)
        return replace(watch, revision=viewpoint.revision, refreshed_at=now)
    if watch.revision != viewpoint.revision:
        ReferenceFrame.objects.filter(pk=viewpoint.pk).update(outline_digests=_digests(viewpoint))
        watch = replace(watch, revision=viewpoint.revision)
    if not received.placement.is_familiar and _is_refresh_due(watch, now):
        grey = received.placement.motion.undone(shrunk(glance_at(received.unaligned), _RECENT_PX))
        stored = ReferenceFrame.objects.filter(pk=viewpoint.pk, viewpoint__masks=received.masks)
        stored.update(recent_jpeg=encode_jpeg(grey, 95))
        watch = replace(watch, refreshed_at=now)
    return watch


def _is_refresh_due(watch: Watch, now: datetime) -> bool:
    return not watch.refreshed_at or now - watch.refreshed_at >= _REFRESH_AFTER


def was_redrawn(viewpoint: Viewpoint, watch: Watch) -> bool:
    """Whether most outlines are newer than the last frame that was in place."""
    if watch.revision == viewpoint.revision:
        return False
    stored = ReferenceFrame.objects.filter(pk=viewpoint.pk)
    old, digests = stored.values_list("outline_digests", flat=True).first(), _digests(viewpoint)
    return bool(old) and len(set(digests) - set(old or ())) > len(digests) / 2


def _digests(viewpoint: Viewpoint) -> list[int]:
    return [zlib.crc32(p.tobytes()) for p in slot_views_of(viewpoint).outlines.polygons]
