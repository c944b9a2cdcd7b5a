"""Draws slots and vehicles on frames, for people to look at."""

from collections.abc import Sequence

import cv2
import numpy as np

from occupancy.vision.arrays import Image, Outline
from occupancy.vision.boxes import Vehicle
from occupancy.vision.frames import EncodedFrame, encode_jpeg
from occupancy.vision.ground import Projection
from occupancy.vision.outlines import Outlines
from occupancy.vision.patches import patch_squares, sample_patch, square_map

CROP_PX, EVIDENCE_PX = 192, 480
_COLOURS = {"free": (110, 200, 50), "occupied": (80, 80, 235), "unknown": (190, 190, 190)}
_CROP_OUTLINE_COLOUR = (60, 220, 255)
_BOX_COLOUR, _OFFENDER_COLOUR = (255, 220, 120), (200, 60, 255)


def draw_slots(frame: Image, slots: Sequence[tuple[str, Outline, str]]) -> Image:
    """`slots` are (name, outline, state). Occupied ones are filled; unknown ones get a "?"."""
    scale = max(frame.shape[1] / 1280, 0.6)
    placed = [(name, (o * frame.shape[1::-1]).astype(np.int32), state) for name, o, state in slots]
    tinted = frame.copy()
    for _, corners, state in placed:
        if state == "occupied":
            cv2.fillPoly(tinted, [corners], _COLOURS[state])
    drawn = cv2.addWeighted(tinted, 0.25, frame, 0.75, 0)
    for _, corners, state in placed:
        cv2.polylines(drawn, [corners], True, _COLOURS[state], round(2 * scale), cv2.LINE_AA)
    for name, corners, state in placed:
        if not (text := f"{name}?" if state == "unknown" else name):
            continue
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.42 * scale, 1)
        x, y = (corners.mean(axis=0) + (-width / 2, height / 2)).astype(int).tolist()
        cv2.rectangle(drawn, (x - 2, y - height - 1), (x + width + 2, y + 3), (20, 20, 20), -1)
        cv2.putText(
            drawn, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.42 * scale, (255,) * 3, 1, cv2.LINE_AA
        )
    return drawn


def crop_jpeg(frame: EncodedFrame, outline: Outline) -> bytes:
    side_px = Outlines([outline]).longer_sides_px(frame.width, frame.height)[0]
    return crop_of(frame.decode(max_shrink=side_px / CROP_PX), outline)


def crop_of(pixels: Image, outline: Outline) -> bytes:
    """The patch that the networks see, enlarged, with the outline drawn on it, as JPEG."""
    size = pixels.shape[1::-1]
    corner, side = patch_squares(Outlines([outline]).bounds[0] * size)
    crop = sample_patch(pixels, square_map(corner, float(side)), CROP_PX)
    corners = ((outline * size - corner) / side * CROP_PX).astype(np.int32)
    return encode_jpeg(cv2.polylines(crop, [corners], True, _CROP_OUTLINE_COLOUR, 1, cv2.LINE_AA))


def draw_box(image: Image, corners_px: Outline, offends: bool) -> None:
    """Draws a box's eight corners in place, its footprint heavier."""
    floor, roof = corners_px.round().astype(np.int32).reshape(2, 4, 2)
    colour = _OFFENDER_COLOUR if offends else _BOX_COLOUR
    cv2.polylines(image, [roof, *np.stack([floor, roof], axis=1)], True, colour, 1, cv2.LINE_AA)
    cv2.polylines(image, [floor], True, colour, 3 if offends else 2, cv2.LINE_AA)


def draw_vehicle(
    image: Image, camera: Projection, vehicle: Vehicle, slot_outlines: Sequence[Outline]
) -> tuple[Image, list[float]]:
    """A crop with an offender's box and slots drawn, and its left, top, width and height in 0-1."""
    size = image.shape[1::-1]
    shapes = [points * size for points in (camera.to_image(vehicle.corners), *slot_outlines)]
    corner, side = patch_squares(Outlines([np.concatenate(shapes)]).bounds[0], 1.7)
    crop = sample_patch(image, square_map(corner, float(side)), EVIDENCE_PX)
    box, *slots = ((points - corner) / side * EVIDENCE_PX for points in shapes)
    outlines = [slot.round().astype(np.int32) for slot in slots]
    cv2.polylines(crop, outlines, True, _CROP_OUTLINE_COLOUR, 2, cv2.LINE_AA)
    draw_box(crop, box, offends=True)
    return crop, (np.array([corner, (side, side)]) / size).round(5).ravel().tolist()
