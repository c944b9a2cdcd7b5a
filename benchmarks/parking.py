"""Footprints and violations on real frames, as `classify --vehicles` gives them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import (
    Stopwatch,
    acpds_valid,
    options_parser,
    outlines_of,
    print_table,
    ufpr05,
    use_one_core,
)
from occupancy.vision.arrays import Array, Outline
from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.frames import decode_frame, inspect_frame
from occupancy.vision.ground import lengths, mid_lines
from occupancy.vision.layout import parse_layout
from occupancy.vision.model_file import ModelFile
from occupancy.vision.odds import fused
from occupancy.vision.outlines import Outlines
from occupancy.vision.parking_rules import JudgedVehicle
from occupancy.vision.surveying import Surveyor
from occupancy.vision.units import slot_odds
from occupancy.vision.vehicles import VehicleReader
from training.formats.dataset import LabelledFrame
from training.formats.kitti import read_boxes
from training.formats.recognition import load_dataset
from training.learning.vehicles.precision import average_precisions

_MIN_SLOT_PX, _EDGE = 40, 0.005
_MIN_BLOB_PX = 100


def surveyor_of(polygons: Sequence[Outline], reader: VehicleReader) -> Surveyor:
    slots = [{"id": number, "polygon": polygon} for number, polygon in enumerate(polygons)]
    return Surveyor(parse_layout({"slots": slots}), reader)


def shifted_by_half(outlines: Outlines, size: tuple[int, ...]) -> list[Outline]:
    """Each outline moved along its shorter mid-line, all of them rightwards or downwards."""
    lines = mid_lines(outlines.quads.astype(np.float64))
    shorter = lines[np.arange(len(lines)), lengths(lines * size).argmin(axis=1)]
    steps = shorter * np.sign(shorter.sum(axis=1, keepdims=True)) / 2
    moved = [polygon + step for polygon, step in zip(outlines.polygons, steps, strict=True)]
    return [polygon for polygon in moved if np.abs(polygon.mean(axis=0) - 0.5).max() < 0.5]


def standing_in(outline: Outline, vehicles: Sequence[JudgedVehicle]) -> JudgedVehicle | None:
    contour = outline.astype(np.float32)
    middles = [each.footprint.mean(axis=0).tolist() for each in vehicles]
    inside = [cv2.pointPolygonTest(contour, middle, True) for middle in middles]
    return vehicles[int(np.argmax(inside))] if max(inside, default=-1) > 0 else None


def parked_cars(frames: Sequence[LabelledFrame], reader: VehicleReader) -> Iterator[list[str]]:
    counts = np.zeros((2, 4), int)
    for frame in frames:
        pixels, outlines = decode_frame(frame.read()), outlines_of(frame)
        size = pixels.shape[1::-1]
        wide = lengths(mid_lines(outlines.quads * size)).min(axis=1) >= _MIN_SLOT_PX
        clear = np.abs(outlines.bounds - 0.5).max(axis=(1, 2)) < 0.5 - _EDGE
        scored = np.flatnonzero(wide & clear & [label.occupied for label in frame.labels])
        for row, layout in zip(
            counts, (outlines.polygons, shifted_by_half(outlines, size)), strict=True
        ):
            vehicles = surveyor_of(layout, reader).survey(pixels)[0].vehicles
            for car in (standing_in(outlines.polygons[index], vehicles) for index in scored):
                row += (1, bool(car), bool(car and car.judged), bool(car and car.violation))
    for name, (cars, *rest) in zip(("as published", "moved by half a slot"), counts, strict=True):
        yield [name, str(cars), *(f"{count} ({count / cars:.1%})" for count in rest)]


def outside_blobs(data: Path, reader: VehicleReader) -> tuple[int, int]:
    """Of the masks' cars outside every slot: how many overlap a flagged footprint, and all."""
    frames = {Path(f.name).stem: f for f in load_dataset(data / "pklot" / "UFPR05").frames}
    caught: list[bool] = []
    for path in sorted((data / "pklot-vehicle-masks").glob("*.png")):
        frame, mask = frames[path.stem], np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
        survey, _ = surveyor_of(outlines_of(frame).polygons, reader).survey(
            decode_frame(frame.read())
        )
        flagged = np.zeros_like(mask)
        for each in (each for each in survey.vehicles if each.violation):
            cv2.fillPoly(flagged, [(each.footprint * mask.shape[::-1]).astype(np.int32)], (1,))
        count, blobs = cv2.connectedComponents((mask == 2).astype(np.uint8))
        areas: list[Array] = [blobs == number for number in range(1, count)]
        caught += [bool(flagged[area].any()) for area in areas if area.sum() > _MIN_BLOB_PX]
    return sum(caught), len(caught)


def slot_errors(
    frames: Sequence[LabelledFrame], reader: VehicleReader, classifier: CpuClassifier
) -> list[int]:
    """Slots in units; errors of the reading, of box centres, of the units, and of the fusion."""
    counts = np.zeros(5, int)
    for frame in frames:
        pixels, outlines = decode_frame(frame.read()), Outlines([o for o, _ in frame.known])
        survey, site = surveyor_of(outlines.polygons, reader).survey(pixels)
        units = slot_odds(survey, site)
        reading = classifier.read(pixels, outlines)
        centres = np.array([bool(standing_in(o, survey.vehicles)) for o in outlines.polygons])
        answers = np.array([reading, centres, units, fused(reading, units)]) >= 0.5
        wrong = (answers != [occupied for _, occupied in frame.known])[:, ~np.isnan(units)]
        counts += (wrong.shape[1], *wrong.sum(axis=1))
    return counts.tolist()


def box_precision(folder: Path, reader: VehicleReader) -> Iterator[list[object]]:
    frames = read_boxes(folder)
    found = [reader.sight(decode_frame(f.jpeg), 0.16).on_ground(f.camera) for f in frames]
    sized = [(frame, inspect_frame(frame.jpeg).height) for frame in frames]
    for overlap in (0.25, 0.5, 0.7):
        yield [folder.name, overlap, *average_precisions(sized, found, overlap)]


def timings(frames: Sequence[LabelledFrame], reader: VehicleReader) -> list[float]:
    surveyor = surveyor_of(outlines_of(frames[0]).polygons, reader)
    decoding, network, whole = Stopwatch(), Stopwatch(), Stopwatch()
    for data in (frame.read() for frame in frames):
        with decoding:
            pixels = decode_frame(data)
        with network:
            reader.sight(pixels)
        with whole:
            surveyor.survey(decode_frame(data))
    return [decoding.median_ms, network.median_ms, whole.median_ms]


def main() -> None:
    options = options_parser(__doc__).parse_args()
    use_one_core()
    data, reader, valid = options.data, VehicleReader(), acpds_valid(options.data)
    print_table(
        ("Layout", "Parked cars", "With a footprint", "Judged", "Flagged"),
        parked_cars(valid, reader),
    )
    print("\nOutside-slot blobs that are flagged: {} of {}".format(*outside_blobs(data, reader)))
    day, classifier = ufpr05(data, "2013-04-15")[::3], CpuClassifier(ModelFile.load(options.model))
    print_table(
        ("Frames", "Slots", "Reading's errors", "Box centre's", "Regression's", "Fused"),
        (
            [name, *slot_errors(frames, reader, classifier)]
            for name, frames in (("ACPDS valid", valid), ("UFPR05 04-15, every third", day))
        ),
    )
    print_table(
        ("Data", "Least overlap", "Cars", "AP3D", "Footprint AP"),
        (row for name in ("dair-v2x", "kitti") for row in box_precision(data / name, reader)),
    )
    print_table(("Decoding ms", "Network ms", "Bytes to verdicts ms"), [timings(day, reader)])


if __name__ == "__main__":
    main()
