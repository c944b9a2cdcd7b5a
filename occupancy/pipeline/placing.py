"""Finds which view a frame shows and where it lies there, then paints the masks in that place."""

import zlib
from dataclasses import replace
from datetime import datetime

import cv2
import numpy as np

from occupancy.models import Trouble, Viewpoint
from occupancy.pipeline.frame_cache import ReceivedFrame
from occupancy.pipeline.references import reference_of
from occupancy.pipeline.slot_views import slot_views_of
from occupancy.pipeline.watching import Fit, Look, Placement, Watch
from occupancy.vision.arrays import Image, Outline
from occupancy.vision.drift import CAPTION_SHARE, Match, Reference
from occupancy.vision.frames import EncodedFrame, encode_frame
from occupancy.vision.masks import moved_masks, paint_masks
from occupancy.vision.motion import STILL
from occupancy.vision.reading import grey_for
from occupancy.vision.usability import frame_fault

Placements = dict[Viewpoint, Placement]


def place(viewpoint: Viewpoint, watch: Watch, grey: Image) -> Placement:
    """For a frame that is known to come from this viewpoint. `grey` is a `glance_at` it."""
    return _sought(viewpoint, watch, grey, is_quick=False)[0]


def place_on_tour(watches: dict[Viewpoint, Watch], grey: Image) -> Placements:
    """The one view that the frame shows, or else how it misfits each of them."""
    for is_quick in (True, False):
        sought = {v: _sought(v, watch, grey, is_quick) for v, watch in watches.items()}
        fitting = {v: m for v, (p, m) in sought.items() if m and p.fit == Fit.IN_PLACE}
        best = max(fitting, key=lambda viewpoint: fitting[viewpoint].support, default=None)
        if best and (fitting[best].is_sure or not is_quick):
            return {best: sought[best][0]}
    return {viewpoint: _unclaimed(placement) for viewpoint, (placement, _) in sought.items()}


def _unclaimed(placement: Placement) -> Placement:
    if placement.fit == Fit.UNCHECKED:
        misfit = "this view of the tour needs a reference frame"
        placement = replace(placement, fit=Fit.STRAY, misfit=misfit)
    return replace(placement, is_own=False)


def _sought(
    viewpoint: Viewpoint, watch: Watch, grey: Image, is_quick: bool
) -> tuple[Placement, Match | None]:
    referenced_at = viewpoint.referenced_at
    if not referenced_at and viewpoint.trouble == Trouble.MOVED:
        misfit = "the camera has moved and its reference frame is erased; realign it"
        return Placement(Fit.LOST, misfit=misfit), None
    if not (reference := reference_of(viewpoint, watch)):
        return Placement(referenced_at=referenced_at), None
    match = (reference.near if is_quick else reference.locate)(grey, watch.motion)
    if match and reference.is_small(match.motion):
        return Placement(Fit.IN_PLACE, match.motion, referenced_at, match.is_familiar), match
    fit, motion = (Fit.MOVED, match.motion) if match else (Fit.LOST, watch.motion)
    return Placement(fit, motion, referenced_at, False, _misfit(reference, grey, match)), match


def _misfit(reference: Reference, grey: Image, match: Match | None) -> str:
    if not reference.has_shape_of(grey):
        shape = grey.shape[1] / grey.shape[0]
        return f"the frame's shape has changed from {reference.aspect:.2f}:1 to {shape:.2f}:1"
    if match:
        distance = match.motion.distance(STILL, reference.aspect)
        return f"the camera has moved by {distance:.0%} of the frame's width"
    return "the frame does not show the scene that the slots were drawn on"


def masks_for(placements: Placements) -> list[Outline]:
    """Where a frame fits no view, its masks go everywhere that they might belong."""
    return [
        mask
        for viewpoint, placement in placements.items()
        for motion in {placement.motion, *(() if placement.fits_outlines else (STILL,))}
        for mask in moved_masks(viewpoint.masks, motion)
    ]


def prepared(
    frame: EncodedFrame, grey: Image, placements: Placements, received_at: datetime
) -> dict[Viewpoint, ReceivedFrame]:
    """The frame as each of these viewpoints may keep it."""
    caption = int(len(grey) * CAPTION_SHARE)
    digest = zlib.crc32(np.ascontiguousarray(grey[caption : len(grey) - caption]).data)
    looks = dict.fromkeys(placements, Look(digest, cv2.mean(grey)[0]))
    if masks := masks_for(placements):
        pixels = frame.decode()
        for viewpoint, look in looks.items():
            if len(outlines := slot_views_of(viewpoint).outlines):
                fault = frame_fault(grey_for(pixels, outlines))
                looks[viewpoint] = replace(look, is_judged=True, fault=fault)
        frame = encode_frame(paint_masks(pixels, masks))
    return {
        viewpoint: ReceivedFrame(frame, received_at, placement, looks[viewpoint], viewpoint.masks)
        for viewpoint, placement in placements.items()
    }
