"""Paints a viewpoint's new masks on the pictures of its earlier alerts and audits."""

import posixpath
import secrets
from datetime import datetime
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from numpy.typing import ArrayLike

from occupancy.models import Alert, AuditSample, Viewpoint
from occupancy.storage import read_file
from occupancy.vision.arrays import Outline
from occupancy.vision.frames import decode_frame, encode_jpeg
from occupancy.vision.masks import Masks, paint_masks
from occupancy.vision.outlines import Outlines
from occupancy.vision.patches import patch_squares

_AT_ONCE = 10


def mask_pictures(viewpoint: Viewpoint, since: datetime | None) -> datetime | None:
    """Goes back from `unmasked_before` towards `since`, a few at a time, and says how far it got.

    A picture whose place in the frame is not known any more is erased.
    """
    if not viewpoint.masks:
        return None
    camera, before = viewpoint.camera, viewpoint.unmasked_before
    alerts = camera.alerts.filter(opened_at__lt=before, details__viewpoint=viewpoint.pk)
    alerts = alerts.exclude(picture_key="")
    samples = AuditSample.objects.filter(taken_at__lt=before, camera=camera).exclude(jpeg=None)
    stops = [*_last_of_a_few(alerts, "opened_at"), *_last_of_a_few(samples, "taken_at"), since]
    if since := max(filter(None, stops), default=None):
        alerts, samples = alerts.filter(opened_at__gte=since), samples.filter(taken_at__gte=since)
    for alert in alerts:
        _mask_alert(alert, viewpoint)
    _mask_samples(samples, viewpoint)
    return since


def _last_of_a_few(rows: QuerySet[Any], at: str) -> list[datetime]:
    return list(rows.order_by(f"-{at}").values_list(at, flat=True)[_AT_ONCE - 1 : _AT_ONCE])


def _mask_alert(alert: Alert, viewpoint: Viewpoint) -> None:
    old, new, box = alert.picture_key, "", alert.details.get("picture_box")
    # A realignment has moved the masks, but not the box.
    is_placed = box and alert.opened_at >= (viewpoint.referenced_at or alert.opened_at)
    if is_placed and default_storage.exists(old):
        if not (masks := _masks_within(box, viewpoint.masks)):
            return
        name = f"{posixpath.dirname(old)}/{secrets.token_hex(8)}.jpg"
        new = default_storage.save(name, ContentFile(_painted(read_file(old), masks)))
    # It may have been erased meanwhile, and must then not come back.
    is_kept = Alert.objects.filter(pk=alert.pk, picture_key=old).update(picture_key=new)
    if spare := old if is_kept else new:
        default_storage.delete(spare)


def _mask_samples(samples: QuerySet[AuditSample], viewpoint: Viewpoint) -> None:
    samples.exclude(slot__views__viewpoint__camera=viewpoint.camera).update(jpeg=None)
    size = np.array([viewpoint.frame_width, viewpoint.frame_height])
    for view in viewpoint.slot_views.filter(slot__in=samples.values("slot")):
        corner, side = patch_squares(Outlines([view.outline]).bounds[0] * size)
        if masks := _masks_within([*corner / size, *side / size], viewpoint.masks):
            for key, jpeg in samples.filter(slot=view.slot_id).values_list("pk", "jpeg"):
                samples.filter(pk=key).update(jpeg=_painted(bytes(jpeg or b""), masks))


def _masks_within(box: ArrayLike, masks: Masks) -> list[Outline]:
    """Those that may reach into a box (left, top, width, height), in its own 0-1."""
    corner, sides = np.reshape(box, (2, 2))
    placed = ((mask - corner) / sides for mask in masks)
    return [mask for mask in placed if (mask.min(0) < 1).all() and (mask.max(0) > 0).all()]


def _painted(jpeg: bytes, masks: list[Outline]) -> bytes:
    return encode_jpeg(paint_masks(decode_frame(jpeg), masks))
