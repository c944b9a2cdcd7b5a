"""A 720p frame from JPEG bytes to states on one core, beside decoding plus mAlexNet's network."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.common import (
    Stopwatch,
    cost_of_command,
    options_parser,
    print_table,
    use_one_core,
    write_layout,
)
from benchmarks.workloads import MALEXNET_PX, Workload, malexnet, workloads
from occupancy.vision.frames import decode_frame, inspect_frame
from occupancy.vision.graph import Graph
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader, state_of
from training.learning.export import to_onnx


def compare(reader: SlotReader, baseline: Graph, workload: Workload) -> tuple[float, ...]:
    """In turns, so that both meet the same machine. The baseline gets its best batch size."""
    ours, theirs = Stopwatch(), {batch: Stopwatch() for batch in (1, 10)}
    patches = np.random.default_rng(0).random((10, 3, MALEXNET_PX, MALEXNET_PX), np.float32)
    for data, outlines in workload:
        # A camera's outlines outlive its frames, and so does what is worked out from them.
        reader.read(inspect_frame(data), outlines)
        with ours:
            reading = reader.read(inspect_frame(data), outlines)
            list(map(state_of, reading.known()))
        for batch, stopwatch in theirs.items():
            with stopwatch:
                decode_frame(data)
                for _ in range(len(outlines) // batch):
                    baseline.run(None, (batch, None), patches=patches[:batch])
    best = min(stopwatch.mean_ms for stopwatch in theirs.values())
    return ours.mean_ms, best, ours.mean_ms / best


def command_costs(model: Path, workload: Workload) -> Iterator[tuple[object, ...]]:
    data, outlines = workload[0]
    with TemporaryDirectory() as name:
        (frame := Path(name, "frame.jpg")).write_bytes(data)
        layout = write_layout(Path(name, "layout.json"), outlines, range(len(outlines)))
        for count in (1, 200):
            costs = [
                cost_of_command("classify", "--model", model, "--layout", layout, *[frame] * count)
                for _ in range(3)
            ]
            yield count, sorted(costs)[1].seconds, round(max(cost.peak_mb for cost in costs))


def main() -> None:
    options = options_parser(__doc__, needs_data=False).parse_args()
    use_one_core()
    reader = SlotReader(ModelFile.load(options.model))
    baseline = Graph(to_onnx(malexnet(), torch.zeros(1, 3, MALEXNET_PX, MALEXNET_PX)))
    _, first = next(workloads(options.data, 100))
    compare(reader, baseline, first[:2])
    rows = (
        (name, slots, *compare(reader, baseline, workload[: 3500 // slots]))
        for slots in (100, 10, 1000)
        for name, workload in workloads(options.data, slots)
    )
    print_table(("Frames", "Slots", "Parkweb ms", "Baseline ms", "Ratio"), rows)
    print_table(
        ("Frames given to `classify`", "Seconds", "Peak MB"), command_costs(options.model, first)
    )


if __name__ == "__main__":
    main()
