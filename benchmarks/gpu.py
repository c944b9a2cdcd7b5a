"""Batched 720p frames of 100 slots beside mAlexNet, and fine-tuning, on the best torch device."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice

import numpy as np
import torch

from benchmarks.common import Stopwatch, options_parser, print_table
from benchmarks.workloads import MALEXNET_PX, malexnet, workloads
from occupancy.cuda import Request, TorchClassifier, decode_frames
from occupancy.vision.frames import inspect_frame
from occupancy.vision.model_file import ModelFile
from training.learning.adaptation import adapt
from training.learning.networks import best_device, load_network
from training.simulator.truth import random_frame

_SLOTS = 100


def frames_per_second(read: Callable[[], object], batch: int, rounds: int) -> int:
    read()
    stopwatch = Stopwatch()
    for _ in range(rounds):
        with stopwatch:
            read()
    return round(1000 * batch / stopwatch.median_ms)


@torch.inference_mode()
def compare(classifier: TorchClassifier, requests: list[Request], rounds: int) -> Iterator[int]:
    device = best_device()
    network = malexnet().to(device)
    patches = torch.rand(len(requests) * _SLOTS, 3, MALEXNET_PX, MALEXNET_PX, device=device)

    def baseline() -> None:
        decode_frames([request.frame for request in requests], device)
        network(patches).cpu()

    for read in (lambda: classifier.read(requests), baseline):
        yield frames_per_second(read, len(requests), rounds)


def main() -> None:
    parser = options_parser(__doc__, needs_data=False)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    model, device = ModelFile.load(options.model), best_device()
    print(
        torch.cuda.get_device_name()
        if device.type == "cuda"
        else "No CUDA device: these are the CPU's figures."
    )
    classifier, rows = TorchClassifier(model, load_network, device), []
    for name, workload in workloads(options.data, _SLOTS):
        batch = islice(cycle(workload), options.batch)
        requests = [
            Request(inspect_frame(data), outlines, np.arange(_SLOTS)) for data, outlines in batch
        ]
        rows.append((name, *compare(classifier, requests, options.rounds)))
    print_table(("Frames", "Parkweb frames/s", "mAlexNet frames/s"), rows)
    frames, stopwatch = [random_frame(10**7 + seed) for seed in range(40)], Stopwatch()
    with stopwatch:
        adapt(model, frames, lambda progress: None)
    labels = sum(len(frame.known) for frame in frames)
    print(f"\nFine-tuning on {labels:,} rendered labels: {stopwatch.mean_ms / 1000:.1f} s")


if __name__ == "__main__":
    main()
