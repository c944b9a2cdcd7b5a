"""Proposes where a moved camera's outlines now belong, and applies what a person has reviewed."""

import secrets
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.core.cache import cache
from django.utils import timezone

from occupancy import editing
from occupancy.models import ReferenceFrame, ViewCalibration, Viewpoint
from occupancy.pipeline import frame_cache, references
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.states import locked_lot
from occupancy.pipeline.troubles import set_trouble
from occupancy.pipeline.watching import Fit, Placement
from occupancy.vision.calibration import MIN_POINTS
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from occupancy.vision.layout import parse_layout
from occupancy.vision.masks import masked, moved_masks
from occupancy.vision.motion import STILL, Motion
from occupancy.vision.outlines import EDGE_MARGIN, checked_outline
from occupancy.vision.realigning import find_motion
from occupancy.vision.usability import analysis_grey, frame_fault

_KEPT_S = 30 * 60
_SLOTS_ACROSS = 16


class StaleProposal(Exception):
    pass


@dataclass(frozen=True)
class Proposal:
    token: str
    received: ReceivedFrame
    motion: Motion | None
    """None when the scene was not found, or when there is no reference frame yet."""
    basis: tuple[int, datetime | None, Any]


def propose(viewpoint: Viewpoint) -> Proposal:
    """From the latest frame, which is kept so that what is reviewed is what gets applied."""
    if not (received := frame_cache.latest(viewpoint.pk)):
        raise BadInput("no recent frame has arrived for this view")
    frame, look = received.unaligned, received.look
    pixels = frame.decode()
    slot_px = frame.width / _SLOTS_ACROSS
    if fault := look.fault if look.is_judged else frame_fault(analysis_grey(pixels, slot_px)):
        raise BadInput(f"{fault}; try again when the picture is clear")
    motion = None
    if stored := ReferenceFrame.objects.filter(pk=viewpoint.pk).first():
        reference = inspect_frame(bytes(stored.jpeg))
        motion = find_motion(reference.decode(grey=True), frame.decode(grey=True))
    if not motion and received.placement.fit in (Fit.IN_PLACE, Fit.MOVED):
        motion = received.placement.motion
    if motion:
        received = replace(received, unaligned=masked(frame, moved_masks(viewpoint.masks, motion)))
    proposal = Proposal(secrets.token_hex(8), received, motion, _basis(viewpoint))
    cache.set(f"realignment:{viewpoint.pk}", proposal, _KEPT_S)
    return proposal


def moved_layout(viewpoint: Viewpoint, motion: Motion) -> dict[str, Any]:
    """The layout without what has left the frame."""
    layout: dict[str, Any] = editing.layout_of(viewpoint)
    slots = [
        slot | {"polygon": polygon}
        for slot in layout["slots"]
        if abs(motion.of(slot["polygon"]).mean(axis=0) - 0.5).max() <= 0.5
        for polygon in _moved([slot["polygon"]], motion)
    ]
    areas = _moved(filter(None, [layout.get("area")]), motion)
    return layout | {
        "slots": slots,
        "area": areas[0] if areas else None,
        "no_parking": _moved(layout.get("no_parking", []), motion),
    }


def _moved(polygons: Any, motion: Motion) -> list[list[list[float]]]:
    moved = []
    for polygon in polygons:
        corners = motion.of(polygon).clip(-EDGE_MARGIN, 1 + EDGE_MARGIN).round(5)
        try:
            moved.append(checked_outline(corners).tolist())
        except BadInput:
            continue  # It has left the frame.
    return moved


def accept(viewpoint: Viewpoint, token: str, moves_outlines: bool) -> None:
    """The proposal's frame becomes the reference, with the outlines moved or as they are."""
    proposal: Proposal | None = cache.get(f"realignment:{viewpoint.pk}")
    with locked_lot(viewpoint.camera.lot_id):
        viewpoint.refresh_from_db()
        if not proposal or (proposal.token, proposal.basis) != (token, _basis(viewpoint)):
            raise StaleProposal
        if moves_outlines and (motion := proposal.motion or STILL) != STILL:
            move_outlines(viewpoint, motion)
        frame = masked(proposal.received.unaligned, viewpoint.masks)
        references.adopt(viewpoint, frame)
        set_trouble(viewpoint, "", timezone.now())
        viewpoint.camera.report_fault("")
    placement = Placement(Fit.IN_PLACE, STILL, viewpoint.referenced_at)
    frame_cache.put_latest(
        viewpoint.pk,
        replace(proposal.received, unaligned=frame, placement=placement, masks=viewpoint.masks),
    )


def move_outlines(viewpoint: Viewpoint, motion: Motion) -> None:
    """With the zones, masks and calibration points. Call it with the lot locked."""
    editing.apply_layout(viewpoint, parse_layout(moved_layout(viewpoint, motion)))
    # Not through `set_masks`: the frames collected so far are masked where they should be.
    viewpoint.masks = _moved(moved_masks(viewpoint.masks, motion), STILL)
    viewpoint.save(update_fields=["masks"])
    viewpoint.refresh_from_db()
    _move_matched_points(viewpoint, motion)


def _move_matched_points(viewpoint: Viewpoint, motion: Motion) -> None:
    for stored in ViewCalibration.objects.filter(pk=viewpoint.pk, hints__has_key="points"):
        moved = [(motion.of([spot])[0], place) for spot, place in stored.hints["points"]]
        points = [(spot.tolist(), place) for spot, place in moved if abs(spot - 0.5).max() <= 0.5]
        stored.hints["points"] = points if len(points) >= MIN_POINTS else []
        stored.save(update_fields=["hints"])


def _basis(viewpoint: Viewpoint) -> tuple[int, datetime | None, Any]:
    return viewpoint.revision, viewpoint.referenced_at, viewpoint.masks
