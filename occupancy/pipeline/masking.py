"""Changes a viewpoint's privacy masks, also in the pictures that it already has."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from occupancy.models import ReferenceFrame, Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.placing import masks_for
from occupancy.pipeline.watching import Fit
from occupancy.vision.frames import inspect_frame
from occupancy.vision.masks import Masks, masked

# Frames that are on their way have been masked the old way.
_SETTLING = timedelta(seconds=5)


@transaction.atomic
def set_masks(viewpoint: Viewpoint, masks: Masks) -> None:
    if masks == viewpoint.masks:
        return
    viewpoint.masks, viewpoint.unmasked_before = masks, timezone.now() + _SETTLING
    viewpoint.save(update_fields=["masks", "unmasked_before"])
    for stored in ReferenceFrame.objects.filter(pk=viewpoint.pk):
        stored.jpeg, stored.recent_jpeg = (
            masked(inspect_frame(bytes(jpeg)), masks).data if jpeg else b""
            for jpeg in (stored.jpeg, stored.recent_jpeg)
        )
        stored.save()
    if received := frame_cache.latest(viewpoint.pk):
        frame_cache.put_latest(viewpoint.pk, with_current_masks(viewpoint, received))


def with_current_masks(viewpoint: Viewpoint, received: ReceivedFrame) -> ReceivedFrame:
    if received.masks == viewpoint.masks:
        return received
    frame = masked(received.unaligned, masks_for({viewpoint: received.placement}))
    return replace(received, unaligned=frame, masks=viewpoint.masks)


def may_be_unmasked(viewpoint: Viewpoint, received: ReceivedFrame) -> bool:
    """Masks cannot follow a scene that is not recognised."""
    is_lost = received.placement.fit in (Fit.LOST, Fit.STRAY)
    return is_lost and any(viewpoint.camera.viewpoints.values_list("masks", flat=True))
