"""What change gating saves and what it costs in errors, over UFPR05's two days, on one core."""

import numpy as np

from benchmarks.common import (
    UFPR05_DAYS,
    Stopwatch,
    options_parser,
    outlines_of,
    print_table,
    ufpr05,
    use_one_core,
)
from occupancy.vision.frames import decode_frame, inspect_frame
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader
from training.formats.dataset import LabelledFrame
from training.learning.scores import Confusion


def replay(reader: SlotReader, frames: list[LabelledFrame], gated: bool) -> tuple[object, ...]:
    outlines, memory = outlines_of(frames[0]), None
    decoding, reading_time = Stopwatch(), Stopwatch()
    truth, probabilities, classified = [], [], 0
    for frame in frames:
        data = frame.read()
        with decoding:
            decode_frame(data)
        with reading_time:
            reading = reader.read(inspect_frame(data), outlines, memory)
        memory = reading.memory if gated else None
        classified += reading.classified
        for label, probability in zip(frame.labels, reading.probabilities, strict=True):
            if label.occupied is not None:
                truth.append(label.occupied)
                probabilities.append(probability)
    score = Confusion.of(np.array(truth), np.array(probabilities))
    return (
        "on" if gated else "off",
        f"{classified / (len(frames) * len(outlines)):.0%}",
        f"{score.errors} of {score.total:,} ({score.errors / score.total:.2%})",
        reading_time.mean_ms,
        decoding.mean_ms,
        reading_time.mean_ms / decoding.mean_ms,
    )


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--days", nargs="+", default=UFPR05_DAYS)
    options = parser.parse_args()
    use_one_core()
    reader, frames = SlotReader(ModelFile.load(options.model)), ufpr05(options.data, *options.days)
    head = "Gating", "Slots classified", "Errors", "Reading ms", "Decoding alone ms", "Ratio"
    print_table(head, (replay(reader, frames, gated) for gated in (False, True)))


if __name__ == "__main__":
    main()
