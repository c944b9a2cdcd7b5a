"""720p frames with a given number of slots, and the mAlexNet baseline that reads them."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from torch import nn

from benchmarks.common import acpds_valid, outlines_of, ufpr05
from occupancy.vision.frames import decode_frame, encode_jpeg
from occupancy.vision.outlines import Outlines
from training.simulator.demo_lot import demo_frame, demo_plan, demo_scene

MALEXNET_PX = 224
Workload = list[tuple[bytes, Outlines]]


def malexnet() -> nn.Module:
    """Amato et al.'s network, the fastest open method. Its time does not depend on its weights."""
    layers: list[nn.Module] = []
    for before, after, kernel, stride in ((3, 16, 11, 4), (16, 20, 5, 1), (20, 30, 3, 1)):
        layers += [nn.Conv2d(before, after, kernel, stride), nn.ReLU(), nn.MaxPool2d(3, 2)]
    return nn.Sequential(
        *layers, nn.Flatten(), nn.Linear(270, 48), nn.ReLU(), nn.Linear(48, 2)
    ).eval()


def workloads(data: Path | None, slots: int) -> Iterator[tuple[str, Workload]]:
    """No frame here has 100 slots, so each frame's own outlines repeat up to the number."""

    def repeated(outlines: Outlines) -> Outlines:
        return Outlines([outlines.polygons[i % len(outlines)] for i in range(slots)])

    if data:
        frames = ufpr05(data, "2013-04-15")[::4]
        yield "UFPR05", [(frame.read(), repeated(outlines_of(frame))) for frame in frames]
        yield (
            "ACPDS valid",
            [(_as_720p(f.read()), repeated(outlines_of(f))) for f in acpds_valid(data)],
        )
    seen = [o for bay in demo_plan().bays if (o := demo_scene("west").outline(bay)) is not None]
    times = np.arange(20) * 97.0
    yield (
        "rendered",
        [(encode_jpeg(demo_frame("west", t)), repeated(Outlines(seen))) for t in times],
    )


def _as_720p(data: bytes) -> bytes:
    return encode_jpeg(cv2.resize(decode_frame(data), (1280, 720), interpolation=cv2.INTER_AREA))
