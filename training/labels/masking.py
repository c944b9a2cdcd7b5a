"""Paints a viewpoint's new masks on the frames and pictures that it gave before."""

from datetime import datetime

from occupancy.desk.masking import mask_pictures
from occupancy.models import Viewpoint
from occupancy.pipeline.states import locked_lot
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.masks import Masks, masked
from training.labels.collection import collected_frames
from training.labels.discarding import discard_file, discard_frame
from training.labels.store import digest_of, new_files
from training.models import TrainingFrame


def mask_collected_frames(now: datetime) -> None:
    """A scheduler's duty. It goes back in time by one frame a tick, so that captures never wait."""
    due = Viewpoint.objects.filter(unmasked_before__lte=now).select_related("camera__lot")
    if not (viewpoint := due.defer("readings").first()):
        return
    frames = collected_frames(viewpoint.camera.lot).filter(viewpoint=viewpoint)
    earlier = frames.filter(taken_at__lt=viewpoint.unmasked_before).order_by("-taken_at")
    frame = earlier.first() if viewpoint.masks else None
    reached = mask_pictures(viewpoint, frame.taken_at if frame else None)
    if frame and frame.taken_at == reached:
        _repaint(frame, viewpoint.masks)
    due.filter(pk=viewpoint.pk, unmasked_before=viewpoint.unmasked_before).update(
        unmasked_before=reached
    )


def _repaint(frame: TrainingFrame, masks: Masks) -> None:
    try:
        data = masked(inspect_frame(frame.read()), masks).data
    except FileNotFoundError, BadInput:
        return  # Nothing of it can be shown.
    if digest_of(data) == frame.digest:
        return
    with new_files() as files, locked_lot(frame.lot_id) as lot:
        if not (row := lot.training_frames.filter(pk=frame.pk).first()):
            return
        if lot.training_frames.filter(digest=digest_of(data)).exists():
            discard_frame(row)  # It differed from its twin only under the masks.
            return
        new = files.frame(lot, data)
        discard_file(lot.pk, row.storage_key)
        row.digest, row.storage_key, row.size_bytes = new.digest, new.storage_key, new.size_bytes
        row.name = f"{row.name.rpartition('.')[0]}.jpg"
        row.save()
