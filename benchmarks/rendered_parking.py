"""Standard against non-standard parking on rendered scenes, with car bodies not trained on."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.common import options_parser, print_table
from benchmarks.parking import surveyor_of
from occupancy.vision.frames import decode_frame, encode_jpeg
from occupancy.vision.ground import lengths, rotated
from occupancy.vision.vehicles import VehicleReader
from training.learning.vehicles.corpus import UNTRAINED_BODIES
from training.simulator.fleet import Fleet
from training.simulator.scenes import RandomLot, random_lot
from training.simulator.truth import vehicle_of

_SIZE = 1280, 720
_FIRST_SCENE = 9 * 10**8
_MATCH_M = 1.5


class Outcome(NamedTuple):
    bad: bool
    flagged: bool | None
    """None when it was not judged, or not found."""
    lateral_m: float
    night: bool
    parallel: bool
    range_m: float


GROUPS: dict[str, Callable[[Outcome], bool]] = {
    "All": lambda car: True,
    "Day": lambda car: not car.night,
    "Night": lambda car: car.night,
    "Within 20 m": lambda car: car.range_m < 20,
    "20 to 40 m": lambda car: 20 <= car.range_m < 40,
    "Beyond 40 m": lambda car: car.range_m >= 40,
    "Parallel parking": lambda car: car.parallel,
}


def outcomes(lot: RandomLot, reader: VehicleReader) -> Iterator[Outcome]:
    """For each car whose bay is in the layout and whose middle is in the frame."""
    scene, lens = lot.scene, lot.scene.camera.lens
    outlines = {bay: o for bay in lot.slots if (o := scene.outline(bay)) is not None}
    pixels = decode_frame(encode_jpeg(scene.render(lot.cars, scene.seed)))
    found = surveyor_of(list(outlines.values()), reader).survey(pixels)[0].vehicles
    centres = np.array([lens.to_ground(each.footprint, 0.02).mean(axis=0) for each in found])
    for parked in lot.parked:
        truth = vehicle_of(parked.car, scene.camera)
        if (
            parked.bay in outlines
            and np.abs(lens.to_image(np.array(truth.centre)) - 0.5).max() < 0.5
        ):
            offsets, flagged, lateral = centres.reshape(-1, 2) - truth.centre, None, np.nan
            if lengths(offsets).min(initial=np.inf) < _MATCH_M:
                nearest = int(lengths(offsets).argmin())
                lateral = abs(float(rotated(offsets[nearest], -truth.heading)[1]))
                flagged = bool(found[nearest].violation) if found[nearest].judged else None
            range_m = float(np.hypot(np.hypot(*truth.centre), lens.height_m))
            night, parallel = bool(scene.light.lamps), parked.bay.heading == 0
            yield Outcome(bool(parked.fault), flagged, float(lateral), night, parallel, range_m)


def summary(cars: Sequence[Outcome]) -> list[str]:
    judged = [car for car in cars if car.flagged is not None]
    caught = sum(car.bad and bool(car.flagged) for car in judged)
    shares = (
        (len(judged), len(cars)),
        (sum(car.bad == car.flagged for car in judged), len(judged)),
        (caught, sum(bool(car.flagged) for car in judged)),
        (caught, sum(car.bad for car in judged)),
    )
    lateral_cm = 100 * np.median([car.lateral_m for car in judged])
    return [f"{len(cars):,}", *(f"{n / max(of, 1):.1%}" for n, of in shares), f"{lateral_cm:.1f}"]


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--scenes", type=int, default=150)
    parser.add_argument("--first-scene", type=int, default=_FIRST_SCENE)
    options = parser.parse_args()
    fleet = Fleet(options.data / "car-meshes" / "scene.gltf", bodies=UNTRAINED_BODIES)
    reader, seeds = VehicleReader(), options.first_scene + np.arange(options.scenes)
    cars = [car for seed in seeds for car in outcomes(random_lot(seed, _SIZE, fleet, 0.2), reader)]
    print_table(
        ("Cars", "Count", "Judged", "Right", "Precision", "Recall", "Median lateral cm"),
        ([name, *summary([car for car in cars if chosen(car)])] for name, chosen in GROUPS.items()),
    )


if __name__ == "__main__":
    main()
