"""Finds slots from what bays look like, their paint, where vehicles rest, and rows' spacing."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

from occupancy.vision.arrays import Image, Outline
from occupancy.vision.box_detector import WEIGHTS, BoxDetector
from occupancy.vision.boxes import Sightings, Vehicle
from occupancy.vision.calibration import Hints, calibrate
from occupancy.vision.evidence import MIN_DIP
from occupancy.vision.ground import GroundCamera, lengths
from occupancy.vision.outlines import WHOLE_FRAME, Outlines, area_of
from occupancy.vision.slot_finding import rows
from occupancy.vision.slot_finding.candidates import (
    Candidate,
    combined,
    resting_places,
    without_clashes,
)
from occupancy.vision.slot_finding.paint import PX_PER_M, painted_bays
from occupancy.vision.vehicles import VehicleReader

SHIPPED_BAYS = WEIGHTS / "bays.onnx"
MAX_FRAMES = 24
_FRAMES_FOR_BAYS = 6
_FIRST_PIXELS, _MAX_PIXELS = 350_000, 1_000_000
_BEST_BAY_PX = 36
_HINT_SCORE, _SURE_SCORE, _ACCEPTED_SCORE = 0.2, 0.45, 0.55
_PAINT_SCORE = 0.3
_MIN_SEEN = 0.5
_MAX_TOP_VIEW_M = 140

Item = TypeVar("Item")


def spread_evenly(items: Sequence[Item], most: int = MAX_FRAMES) -> list[Item]:
    return [
        items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    ]


class SlotFinder:
    def __init__(self) -> None:
        self._bays, self._vehicles = BoxDetector(SHIPPED_BAYS), VehicleReader()

    def find(self, frames: Sequence[Image]) -> list[Outline]:
        return [outline for row in self.find_rows(frames) for outline in row]

    def find_rows(self, frames: Sequence[Image]) -> list[list[Outline]]:
        """From frames of one view, best spread over a day."""
        frames = spread_evenly(frames)
        size = self._working_size(frames[len(frames) // 2])
        frames = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]
        looks = [
            self._bays.detect(f, size[0], _HINT_SCORE)
            for f in spread_evenly(frames, _FRAMES_FOR_BAYS)
        ]
        cars = [self._vehicles.sight(frame, 0.5) for frame in frames]
        clearest = max(looks, key=lambda seen: seen.scores.sum())
        sure = Outlines(list(clearest[clearest.scores > _SURE_SCORE].footprints))
        if not (camera := calibrate(sure, size, Hints(), max(cars, key=len)).camera):
            return []
        standing = [seen.on_ground(camera) for seen in cars]
        hints = combined(
            _agreed(looks, camera), _painted(frames, standing, camera), resting_places(standing)
        )
        firm = [bay for bay in without_clashes(hints) if bay.score > _SURE_SCORE]
        bays = without_clashes(rows.supported(combined(hints, list(rows.gaps(firm)))))
        accepted = [b for b in bays if b.score > _ACCEPTED_SCORE and _is_in_frame(b, camera)]
        return [
            [camera.to_image(bay.quad).clip(0, 1).round(5) for bay in row]
            for row in rows.in_rows(accepted)
        ]

    def _working_size(self, frame: Image) -> tuple[int, int]:
        """The size at which its bays are as wide as the networks see them best."""
        height, width = frame.shape[:2]
        first, most = (
            (pixels / (width * height)) ** 0.5 for pixels in (_FIRST_PIXELS, _MAX_PIXELS)
        )
        for scale in (first, first / 2.5):
            seen = self._bays.detect(frame, max(round(width * scale), 1), _SURE_SCORE)
            if len(seen) > 2:
                break
        if len(seen):
            scale = min(
                _BEST_BAY_PX / np.median(2 * lengths(seen.axes[:, 1] * (width, height))), most
            )
        return max(round(width * scale), 32), max(round(height * scale), 32)


def _agreed(looks: Sequence[Sightings], camera: GroundCamera) -> list[Candidate]:
    """The bay network's sightings, averaged over the frames that have each."""
    every = [
        Candidate(quad, score)
        for seen in looks
        for quad, score in zip(camera.to_ground(seen.footprints, MIN_DIP), seen.scores, strict=True)
    ]
    centres = np.array([bay.centre for bay in every]).reshape(-1, 2)
    scores, agreed = np.array([bay.score for bay in every]), []
    for bay in without_clashes(every):
        same = lengths(centres - bay.centre) < 0.4 * bay.shape[0]
        middle = scores[same] @ centres[same] / scores[same].sum()
        score = (bay.score + min(scores[same].sum() / len(looks), 1)) / 2
        agreed.append(Candidate(bay.quad - bay.centre + middle, score))
    return agreed


def _painted(
    frames: Sequence[Image], standing: Sequence[Sequence[Vehicle]], camera: GroundCamera
) -> list[Candidate]:
    """In the emptiest frame, rectified, with its vehicles left out."""
    frame, vehicles = min(zip(frames, standing, strict=True), key=lambda pair: len(pair[1]))
    size, ground = frame.shape[1::-1], np.full(frame.shape[:2], 255, np.uint8)
    for vehicle in vehicles:
        corners = camera.to_image(vehicle.corners) * size
        body = corners.mean(axis=0) + 0.85 * (corners - corners.mean(axis=0))
        cv2.fillConvexPoly(ground, cv2.convexHull(body.astype(np.int32)), (0,))
    spots = camera.to_ground(
        np.stack(np.meshgrid(*[np.linspace(0, 1, 15)] * 2), -1).reshape(-1, 2), MIN_DIP
    )
    sharp = lengths(camera.image_steps(spots)[:, :2]).min(axis=1) * size[0] > PX_PER_M / 4
    if sharp.sum() < 4:
        return []
    low = spots[sharp].min(axis=0)
    high = np.minimum(spots[sharp].max(axis=0), low + _MAX_TOP_VIEW_M)
    metres = np.stack(
        np.meshgrid(*(np.arange(a, b + 1, 1 / PX_PER_M) for a, b in zip(low, high, strict=True))),
        -1,
    )
    where = (camera.to_image(metres) * size - 0.5).clip(-9, 2e4).astype(np.float32)
    top_view = cv2.remap(frame, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    quads = painted_bays(top_view, cv2.remap(ground, where, None, cv2.INTER_NEAREST))
    return [Candidate(low + quad / PX_PER_M, _PAINT_SCORE) for quad in quads]


def _is_in_frame(bay: Candidate, camera: GroundCamera) -> bool:
    whole, frame = ((1000 * p).astype(np.float32) for p in (camera.to_image(bay.quad), WHOLE_FRAME))
    return cv2.intersectConvexConvex(whole, frame)[0] > _MIN_SEEN * area_of(whole) > 0
