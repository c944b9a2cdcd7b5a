"""Changes a viewpoint's privacy masks, also in the pictures that it already has."""

from dataclasses import replace

from occupancy.models import Viewpoint
from occupancy.pipeline import frame_cache
from occupancy.vision.masks import masked


def set_masks(viewpoint: Viewpoint, masks: list[list[list[float]]]) -> None:
    if masks == viewpoint.masks:
        return
    viewpoint.masks = masks
    viewpoint.save(update_fields=["masks"])
    if received := frame_cache.latest(viewpoint.pk):
        frame_cache.put_latest(viewpoint.pk, replace(received, frame=masked(received.frame, masks)))
