"""Average precision of 3D boxes, by their volumes and by their footprints."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from occupancy.vision.boxes import Vehicle
from training.formats.box_frames import BoxFrame

_RECALL_STEPS = 40
_MIN_HEIGHT_PX = 25


class Precision(NamedTuple):
    labelled: int
    volume: float
    """Zheng et al.'s AP3D."""
    footprint: float


def box_overlap(first: Vehicle, second: Vehicle, by_volume: bool) -> float:
    a, b = ((vehicle.footprint - first.centre).astype(np.float32) for vehicle in (first, second))
    shared, _ = cv2.intersectConvexConvex(a, b)
    own, other = (v.size[0] * v.size[1] * (v.size[2] if by_volume else 1) for v in (first, second))
    shared *= min(first.size[2], second.size[2]) if by_volume else 1
    return max(shared, 0) / (own + other - shared)


def average_precisions(
    frames: Sequence[tuple[BoxFrame, int]], found: Sequence[Sequence[Vehicle]], min_overlap: float
) -> Precision:
    """As KITTI scores: over 40 steps of recall, leaving out boxes under 25 pixels tall.

    Each frame comes with its height in pixels.
    """
    results = []
    for by_volume in (True, False):
        verdicts: list[tuple[float, bool]] = []
        labelled = 0
        for (frame, height_px), vehicles in zip(frames, found, strict=True):
            labelled += sum(_counts(vehicle, frame, height_px) for vehicle in frame.vehicles)
            waiting = list(frame.vehicles)
            for vehicle in sorted(vehicles, key=lambda vehicle: -vehicle.score):
                overlaps = [box_overlap(vehicle, truth, by_volume) for truth in waiting]
                if max(overlaps, default=0) >= min_overlap:
                    if _counts(waiting.pop(int(np.argmax(overlaps))), frame, height_px):
                        verdicts.append((vehicle.score, True))
                elif _counts(vehicle, frame, height_px):
                    verdicts.append((vehicle.score, False))
        right = np.cumsum([hit for _, hit in sorted(verdicts, reverse=True)])
        precision, recall = right / np.arange(1, len(right) + 1), right / max(labelled, 1)
        steps = np.arange(1, _RECALL_STEPS + 1) / _RECALL_STEPS
        results.append(float(np.mean([precision[recall >= s].max(initial=0) for s in steps])))
    return Precision(labelled, *results)


def _counts(vehicle: Vehicle, frame: BoxFrame, height_px: int) -> bool:
    corners = frame.camera.to_image(vehicle.corners)
    middle = corners.mean(axis=0)
    ignored = any(
        cv2.pointPolygonTest(np.asarray(outline, np.float32), middle.tolist(), False) > 0
        for outline in frame.ignored
    )
    in_view = np.abs(middle - 0.5).max() < 0.5
    return bool(in_view and not ignored and np.ptp(corners[:, 1]) * height_px >= _MIN_HEIGHT_PX)
