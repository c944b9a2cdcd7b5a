"""Finds slots from what bays look like, their paint, where vehicles rest, and rows' spacing."""

from collections.abc import Sequence

import cv2
import numpy as np

from occupancy.vision.arrays import Image, Outline
from occupancy.vision.box_detector import WEIGHTS, BoxDetector
from occupancy.vision.boxes import SQUARE, Sightings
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
from occupancy.vision.slot_finding.top_view import TopView
from occupancy.vision.vehicles import VehicleReader

SHIPPED_BAYS = WEIGHTS / "bays.onnx"
MAX_FRAMES = 24
_FRAMES_FOR_BAYS = 6
_FIRST_PIXELS, _MAX_PIXELS = 350_000, 1_000_000
_BEST_BAY_PX = 36
_HINT_SCORE, _SURE_SCORE, _ACCEPTED_SCORE = 0.2, 0.45, 0.6
_LASTING_REST = 0.39
_GROWTH_ROUNDS, _ENOUGH_CARS = 5, 8
_MIN_SEEN = 0.5


def spread_evenly[Item](items: Sequence[Item], most: int = MAX_FRAMES) -> list[Item]:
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
        if not (camera := _camera_of(clearest, max(cars, key=len), size)):
            return []
        standing = [seen.on_ground(camera) for seen in cars]
        emptiest = min(range(len(frames)), key=lambda number: len(standing[number]))
        above = TopView(frames[emptiest], standing[emptiest], camera)
        rests = map(above.between_lines, rows.widened(without_clashes(resting_places(standing))))
        bays = _grown(_agreed(looks, camera), above.painted_bays(), list(rests))
        accepted = above.marked([bay for bay in bays if _is_in_frame(bay, camera)])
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


def _grown(
    looks: list[Candidate], paint: list[Candidate], rests: list[Candidate]
) -> list[Candidate]:
    """The bays that the hints agree on. Rows then grow into places that have a weaker hint."""
    # Vehicles that keep standing in one place show it better than the ground's looks do.
    lasting = [rest for rest in rests if rest.score > _LASTING_REST]
    brief = [rest for rest in rests if rest.score <= _LASTING_REST]
    accepted: list[Candidate] = []
    guesses: list[Candidate] = []
    for _ in range(_GROWTH_ROUNDS):
        bays = without_clashes(rows.supported(combined(lasting, guesses, looks, paint, brief)))
        accepted = [bay for bay in bays if bay.score > _ACCEPTED_SCORE]
        guesses += [*rows.gaps(accepted), *rows.continuations(accepted)]
    return accepted


def _camera_of(bays: Sightings, cars: Sightings, size: tuple[int, int]) -> GroundCamera | None:
    """From bays imagined around the vehicles, which are seen more surely, or else from the bays."""
    around_cars = cars.bases[:, None] + (SQUARE * (1.15, 1.4)) @ cars.axes[:, :2]
    sure = bays[bays.scores > _SURE_SCORE].footprints
    for quads in (around_cars, sure) if len(cars) >= _ENOUGH_CARS else (sure, around_cars):
        # Calibration takes an outline at the frame's edge to be cut short, but these are whole.
        inside = np.abs(quads - 0.5).max(axis=(1, 2), initial=0) < 0.497
        quads = quads if inside.any() else quads.clip(0.004, 0.996)
        if camera := calibrate(Outlines(list(quads)), size, Hints(), cars).camera:
            return camera
    return None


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


def _is_in_frame(bay: Candidate, camera: GroundCamera) -> bool:
    whole, frame = ((1000 * p).astype(np.float32) for p in (camera.to_image(bay.quad), WHOLE_FRAME))
    return cv2.intersectConvexConvex(whole, frame)[0] > _MIN_SEEN * area_of(whole) > 0
