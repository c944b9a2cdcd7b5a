"""Labels real frames with 3D boxes, slowly: `python -m training.learning.vehicles.teacher -h`."""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.calibration import Hints, calibrate
from occupancy.vision.evidence import MIN_DIP, Bays
from occupancy.vision.frames import decode_frame, inspect_frame
from occupancy.vision.ground import GroundCamera, lengths
from occupancy.vision.model_file import write_atomically
from occupancy.vision.outlines import Outlines, are_boxes, area_of
from training.formats.dataset import LabelledFrame
from training.formats.recognition import training_frames
from training.formats.taught_boxes import TaughtFrame
from training.learning.commands import (
    exiting_on_bad_input,
    parser_of,
)
from training.learning.vehicles.silhouettes import BodyFit, Silhouette
from training.parallel import in_parallel

_SURE_SCORE = 0.8
_MIN_EXTENT = 0.014
_GOOD_OVERLAP, _FAIR_OVERLAP = 0.85, 0.72
_CAR_EXTENT_M = 2.7


class View(NamedTuple):
    outlines: list[Outline]
    size: tuple[int, int]
    frames: dict[str, list[Silhouette]]


def distinct(silhouettes: Sequence[Silhouette]) -> list[Silhouette]:
    """Without those that mostly repeat a surer one."""
    taken, kept = np.zeros((768, 1024), bool), []
    for silhouette in sorted(silhouettes, key=lambda s: -s.score):
        mask = np.zeros(taken.shape, np.uint8)
        cv2.fillPoly(mask, [(silhouette.outline * (1024, 768)).astype(np.int32)], (1,))
        if taken[mask > 0].mean() < 0.4:
            kept.append(silhouette)
            taken |= mask > 0
    return kept


def _extent(silhouette: Silhouette, aspect: float) -> float:
    return float(area_of(silhouette.outline * (1000, 1000 * aspect)) ** 0.5 / 1000)


def _fittable(silhouettes: Sequence[Silhouette], aspect: float) -> list[Silhouette]:
    return [
        s
        for s in distinct(silhouettes)
        if s.score > _SURE_SCORE and _extent(s, aspect) > _MIN_EXTENT
    ]


def _guessed_camera(cars: Sequence[Silhouette], aspect: float, up: float) -> GroundCamera:
    """At this tilt, and as high as makes the silhouettes the size of cars."""
    unit = GroundCamera(aspect=aspect, focal=1, tilt=(up, 0), height_m=1)
    spots = unit.to_ground(np.array([car.outline.mean(axis=0) for car in cars]), MIN_DIP)
    metres = lengths(unit.image_steps(spots)).max(axis=1) / [_extent(car, aspect) for car in cars]
    return unit.model_copy(update={"height_m": _CAR_EXTENT_M * float(np.median(metres))})


def view_camera(
    outlines: Outlines, size: tuple[int, int], cars: Sequence[Silhouette]
) -> tuple[GroundCamera | None, Array]:
    """The camera that best explains outlines and cars, and those outlines that trace bays."""
    aspect, calibration = size[1] / size[0], calibrate(outlines, size, Hints())
    traced = not are_boxes(outlines)
    bays = Bays(outlines if traced else Outlines([]), aspect, Hints().slot_width_m, None)
    settled = calibration.camera if traced and not calibration.doubt else None
    if len(cars) < (1 if settled else 3):
        return settled, bays.quads
    starts = [settled] if settled else [_guessed_camera(cars, aspect, up) for up in (0.7, 1, 1.2)]
    if traced and not settled and calibration.camera:
        starts.append(calibration.camera)
    fits = [BodyFit(cars, start, bays.quads) for start in starts]
    best = min(fits, key=lambda fit: float(np.median(fit.costs)))
    for _ in range(1 if settled else 3):
        best.refine_camera([bays] if len(bays.quads) else [])
    return best.camera, bays.quads


def label_view(view: View) -> list[TaughtFrame]:
    """The fullest of a camera's frames calibrates it."""
    outlines, size, frames = view
    cars = {name: _fittable(found, size[1] / size[0]) for name, found in frames.items()}
    camera, bays = view_camera(Outlines(outlines), size, max(cars.values(), key=len))
    taught = []
    for name, found in frames.items() if camera else ():
        assert camera
        vehicles, explained = [], []
        if cars[name]:
            fit = BodyFit(cars[name], camera, bays)
            columns = fit.vehicles(), fit.silhouettes, fit.hidden_shares
            for vehicle, silhouette, hidden in zip(*columns, strict=True):
                if vehicle.score >= _FAIR_OVERLAP and hidden < 0.7:
                    good = vehicle.score >= _GOOD_OVERLAP and hidden < 0.45
                    vehicles.append(replace(vehicle, score=1.0 if good else 0.3))
                    explained.append(id(silhouette))
        ignored = [
            cv2.convexHull(s.outline.astype(np.float32))[:, 0].astype(float).round(4).tolist()
            for s in distinct(found)
            if id(s) not in explained
        ]
        taught.append(TaughtFrame(name=name, camera=camera, vehicles=vehicles, ignored=ignored))
    return taught


def _cached(frame: LabelledFrame, cache: Path) -> Path:
    return cache / f"{frame.name.replace('/', '_')}.json"


def silhouettes_of(
    frames: Sequence[LabelledFrame], cache: Path, detector: str, segmenter: str
) -> dict[str, list[Silhouette]]:
    """The slow half. Each frame's are kept in `cache`, so that a run can resume."""
    paths = {frame.name: _cached(frame, cache) for frame in frames}
    if missing := [frame for frame in frames if not paths[frame.name].exists()]:
        from training.learning.vehicles.masks import MaskTeacher  # The fitting needs no torch.

        teacher = MaskTeacher(detector, segmenter)
        for frame in tqdm(missing, "segmenting", mininterval=10):
            found = [asdict(s) for s in teacher.silhouettes(decode_frame(frame.read()))]
            write_atomically(
                paths[frame.name], json.dumps(found, default=np.ndarray.tolist).encode()
            )
    return {
        name: [Silhouette(np.array(s["outline"]), s["score"]) for s in json.loads(path.read_text())]
        for name, path in paths.items()
    }


def teach(options: argparse.Namespace) -> list[TaughtFrame]:
    frames = [f for path in options.data for f in training_frames(path, options.leave_out)]
    frames = [frame for frame in frames if frame.known and not frame.is_crop]
    found = silhouettes_of(frames, options.work_dir, options.detector, options.segmenter)
    views = defaultdict(list)
    for frame in frames:
        views[frame.camera or frame.name].append(frame)
    jobs = []
    for view in sorted(views.values(), key=len, reverse=True):
        header, outlines = inspect_frame(view[0].read()), [outline for outline, _ in view[0].known]
        silhouettes = {frame.name: found[frame.name] for frame in view}
        jobs.append(View(outlines, (header.width, header.height), silhouettes))
    return [frame for view in in_parallel(label_view, jobs, "fitting") for frame in view]


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_of(
        "vehicles.teacher",
        "Model-labels the vehicles in data sets' frames. Run it again to resume.",
    )
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="data sets with outlined slots, as folders or zips")
    add("--leave-out", nargs="*", default=[], metavar="GLOB", help="frames not to use, by path")
    add("--out", type=Path, required=True, help="the JSON Lines file to write")
    add("--work-dir", type=Path, default=Path("data/silhouettes"), help="for what is segmented")
    add("--detector", default="facebook/detr-resnet-50", help="a DETR, by name or folder")
    add("--segmenter", default="facebook/sam-vit-base", help="a SAM, by name or folder")
    options = parser.parse_args(argv)
    with exiting_on_bad_input():
        lines = [frame.model_dump_json() + "\n" for frame in teach(options)]
        write_atomically(options.out, "".join(lines).encode())
    print(options.out)


if __name__ == "__main__":
    main()
