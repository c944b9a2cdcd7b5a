import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from occupancy.cuda import BatchingReader, Request, TorchClassifier
from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.frames import encode_jpeg, inspect_frame
from occupancy.vision.outlines import Outlines
from tests.support import lot
from training.learning.networks import load_network
from training.simulator.truth import random_frame

needs_gpu = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]
pytestmark = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def turned_jpeg():
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.open(io.BytesIO(lot.frame())).rotate(90, expand=True).save(buffer, "JPEG", exif=exif)
    return buffer.getvalue()


def test_a_mixed_batch_agrees_with_the_cpu_path(model, device):
    # No slot counts as sure, so that the careful network is compared too.
    model = replace(model, manifest=model.manifest.model_copy(update={"unsure_below": 1.0}))
    pictures = [
        lot.frame(),
        turned_jpeg(),
        cv2.imencode(".png", lot.image())[1].tobytes(),
        encode_jpeg(lot.image()[..., 0]),
    ]
    requests = [
        Request(inspect_frame(data), lot.OUTLINES, np.arange(i, 12, 2))
        for i, data in enumerate(pictures)
    ]
    for scene in map(random_frame, (1, 3, 4)):
        outlines = Outlines([outline for outline, _ in scene.known])
        # No more than are all reread, or a near tie could pick different ones on each path.
        chosen = np.arange(len(outlines))[-7:]
        requests.insert(1, Request(inspect_frame(scene.read()), outlines, chosen))
    cpu = CpuClassifier(model)
    expected = [cpu.read(frame.decode(), outlines, chosen) for frame, outlines, chosen in requests]
    actual = TorchClassifier(model, load_network, torch.device(device)).read(requests)
    assert np.concatenate(actual) == pytest.approx(np.concatenate(expected), abs=0.05)


def test_cameras_share_batches_and_each_gets_its_own_answer(model, device, monkeypatch):
    sizes, read = [], TorchClassifier.read
    monkeypatch.setattr(
        TorchClassifier, "read", lambda self, batch: sizes.append(len(batch)) or read(self, batch)
    )
    reader = BatchingReader(model, load_network, torch.device(device))
    frames = [inspect_frame(lot.frame((name, "A1", "B6"))) for name in lot.NAMES]
    with ThreadPoolExecutor(len(frames)) as pool:
        readings = list(pool.map(lambda frame: reader.read(frame, lot.OUTLINES), frames))
    for name, reading in zip(lot.NAMES, readings, strict=True):
        assert {lot.NAMES[i] for i in np.flatnonzero(reading.probabilities > 0.5)} == {
            name,
            "A1",
            "B6",
        }
    assert sum(sizes) == len(frames) > len(sizes)
