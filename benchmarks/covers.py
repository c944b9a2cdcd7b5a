"""What slots read as when something out of focus covers the left 40% of the lens."""

from collections import Counter
from collections.abc import Callable

import cv2
import numpy as np

from benchmarks import common
from occupancy.vision.arrays import Array, Image
from occupancy.vision.frames import decode_frame, encode_jpeg, inspect_frame
from occupancy.vision.model_file import ModelFile
from occupancy.vision.outlines import Outlines
from occupancy.vision.reading import SlotReader, state_of
from training.formats.dataset import LabelledFrame

_COVERED, _EDGE, _NOISE = 0.4, 0.03, 2
# Each gives a tiny picture, which is stretched over the frame.
COVERS: dict[str, Callable[[Image], Array]] = {
    "dark": lambda _: np.full((1, 1, 3), 18),
    "pale": lambda _: np.full((1, 1, 3), 200),
    "leaf": lambda _: np.random.default_rng(0).normal((40, 90, 60), 20, (4, 5, 3)),
    "smear": lambda pixels: cv2.resize(pixels, (20, 15), interpolation=cv2.INTER_AREA),
}


def covered(pixels: Image, cover: Array) -> bytes:
    height, width = pixels.shape[:2]
    shown: Array = cv2.resize(
        cover.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC
    )
    shown += _NOISE * np.random.default_rng(0).standard_normal((height, width, 1), np.float32)
    opacity = (0.5 + (_COVERED - np.linspace(0, 1, width, dtype=np.float32)) / _EDGE).clip(0, 1)
    return encode_jpeg((pixels + (shown - pixels) * opacity[:, None]).clip(0, 255).astype(np.uint8))


def counts(reader: SlotReader, frames: list[LabelledFrame], cover: str) -> list[str]:
    behind, clear = Counter[str](), Counter[str]()
    for frame in frames:
        pixels, outlines = decode_frame(frame.read()), Outlines([o for o, _ in frame.known])
        reading = reader.read(inspect_frame(covered(pixels, COVERS[cover](pixels))), outlines)
        sides = outlines.bounds[:, :, 0]
        for (_, is_car), (left, right), p in zip(frame.known, sides, reading.known(), strict=True):
            if is_car and right < _COVERED:
                behind[state_of(p)] += 1
            elif left > _COVERED + _EDGE:
                clear[state_of(p)] += 1
    return [f"{behind['free']} of {behind.total():,}", f"{clear['unknown']} of {clear.total():,}"]


def main() -> None:
    options = common.options_parser(__doc__).parse_args()
    reader = SlotReader(ModelFile.load(options.model))
    sets = {
        "ACPDS valid": common.acpds_valid(options.data),
        "UFPR05 04-15, every sixth": common.ufpr05(options.data, "2013-04-15")[::6],
    }
    common.print_table(
        ("Frames", "Cover", "Cars behind it read free", "Slots clear of it unknown"),
        ([name, cover, *counts(reader, sets[name], cover)] for name in sets for cover in COVERS),
    )


if __name__ == "__main__":
    main()
