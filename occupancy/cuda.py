"""Reads frames from many cameras in one batch on a torch device. It needs no Django."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.io import ImageReadMode, decode_jpeg
from torchvision.ops import roi_align

from occupancy.vision.arrays import Array, Image
from occupancy.vision.classifier import run_cascade
from occupancy.vision.frames import EncodedFrame
from occupancy.vision.model_file import ModelFile, NetworkSpec
from occupancy.vision.outlines import Outlines
from occupancy.vision.patches import outline_mask, oversampling, placed_squares
from occupancy.vision.reading import SlotReader

NetworkLoader = Callable[[ModelFile, NetworkSpec], nn.Module]
_SMALLEST_GRAPH = 32
_PATCHES_AT_ONCE = 4096
# About 64 frames of 720p, which take 0.7 GB on the device as floats.
_PIXELS_AT_ONCE = 60_000_000


class Request(NamedTuple):
    frame: EncodedFrame
    outlines: Outlines
    chosen: Array


class _Squares(NamedTuple):
    boxes: Array
    """(slots, 5): left, top, right and bottom in pixels, and the oversampling."""
    masks: Tensor


class _Replayed:
    """A network recorded as CUDA graphs, since launching each layer takes longer than it runs."""

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def __call__(self, patches: Tensor) -> Tensor:
        count = max(1 << (len(patches) - 1).bit_length(), _SMALLEST_GRAPH)
        if count not in self._graphs:
            given, graph = patches.new_zeros((count, *patches.shape[1:])), torch.cuda.CUDAGraph()
            self._network(given)
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._graphs[count] = graph, given, self._network(given)
        graph, given, logits = self._graphs[count]
        given[: len(patches)] = patches
        graph.replay()
        return logits[: len(patches)].clone()


class TorchClassifier:
    """Not for several threads at once; `BatchingReader` is."""

    def __init__(self, model: ModelFile, load_network: NetworkLoader, device: torch.device) -> None:
        self._manifest, self._device = model.manifest, device
        self._networks: dict[str, Callable[[Tensor], Tensor]] = {}
        for spec in model.manifest.networks:
            network = load_network(model, spec).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._networks[spec.name] = _Replayed(network) if device.type == "cuda" else network
        self._squares = WeakKeyDictionary[Outlines, dict[object, _Squares]]()

    def read(self, requests: Sequence[Request]) -> list[Array]:
        """For each request, the probability that each of its chosen slots is occupied."""
        by_size = defaultdict(list)
        for position, request in enumerate(requests):
            by_size[request.frame.width, request.frame.height].append(position)
        results: dict[int, Array] = {}
        for (width, height), positions in by_size.items():
            step = max(_PIXELS_AT_ONCE // (width * height), 1)
            for batch in (
                positions[start : start + step] for start in range(0, len(positions), step)
            ):
                results |= zip(batch, self._read_alike([requests[p] for p in batch]), strict=True)
        return [results[position] for position in range(len(requests))]

    @torch.inference_mode()
    def _read_alike(self, requests: list[Request]) -> list[Array]:
        decoded = decode_frames([request.frame for request in requests], self._device)
        # A black border makes `roi_align` fade out at the frame's edge as OpenCV does.
        frames = nn.functional.pad(decoded, (1, 1, 1, 1)).float()
        counts = [len(request.chosen) for request in requests]
        owners = np.repeat(np.arange(len(requests)), counts)
        starts = np.cumsum([0, *(len(request.outlines) for request in requests[:-1])])
        rows = np.concatenate([request.chosen for request in requests]) + starts[owners]

        def logits_of(spec: NetworkSpec, pending: Array) -> Array:
            squares = [self._squares_of(request, spec.patch_px) for request in requests]
            boxes = np.concatenate([each.boxes for each in squares])[rows[pending]]
            masks = torch.cat([each.masks for each in squares])[torch.from_numpy(rows[pending])]
            patches = _cut(frames, owners[pending], boxes, masks)
            network = self._networks[spec.name]
            return (
                torch.cat([network(batch) for batch in torch.split(patches, _PATCHES_AT_ONCE)])
                .cpu()
                .numpy()
            )

        return np.split(run_cascade(self._manifest, counts, logits_of), np.cumsum(counts)[:-1])

    def _squares_of(self, request: Request, size: int) -> _Squares:
        """Worked out once per layout by the CPU's own geometry, so that both paths cut alike."""
        outlines, frame_size = request.outlines, (request.frame.width, request.frame.height)
        known = self._squares.setdefault(outlines, {})
        if (key := (frame_size, size)) not in known:
            every = np.arange(len(outlines))
            placed = list(placed_squares(outlines, every, frame_size, self._manifest.context))
            boxes = [(*at, *(at + side), oversampling(side / size)) for at, side, _ in placed]
            masks = np.stack([outline_mask(outline, size) for _, _, outline in placed])
            known[key] = _Squares(np.array(boxes), torch.from_numpy(masks).to(self._device))
        return known[key]


def decode_frames(frames: Sequence[EncodedFrame], device: torch.device) -> Tensor:
    """uint8 (frames, 3, height, width) in BGR order. Upright JPEGs are decoded on the device."""
    plain = [i for i, f in enumerate(frames) if f.media_type == "image/jpeg" and f.orientation == 1]
    data = [torch.frombuffer(bytearray(frames[i].data), dtype=torch.uint8) for i in plain]
    rgb = dict(
        zip(plain, decode_jpeg(data, ImageReadMode.RGB, device) if plain else [], strict=True)
    )
    for i, frame in enumerate(frames):
        if i not in rgb:
            rgb[i] = torch.from_numpy(frame.decode()).to(device).permute(2, 0, 1).flip(0)
    return torch.stack([rgb[i] for i in range(len(frames))]).flip(1)


def _cut(frames: Tensor, owners: Array, boxes: Array, masks: Tensor) -> Tensor:
    size = masks.shape[1]
    patches = masks.new_empty((len(masks), size, size, 4))
    patches[..., 3] = masks
    regions = torch.from_numpy(np.column_stack([owners, boxes[:, :4] + 1])).to(frames)
    for samples in np.unique(boxes[:, 4]):
        alike = torch.from_numpy(np.flatnonzero(boxes[:, 4] == samples)).to(frames.device)
        pixels = roi_align(frames, regions[alike], size, sampling_ratio=int(samples), aligned=True)
        patches[alike, :, :, :3] = pixels.round().byte().permute(0, 2, 3, 1)
    return patches


class BatchingReader(SlotReader):
    """Frames that arrive while the device is busy form its next batch; none waits on a timer."""

    def __init__(self, model: ModelFile, load_network: NetworkLoader, device: torch.device) -> None:
        self._on_device = TorchClassifier(model, load_network, device)
        self._waiting: list[tuple[Request, Future[Array]]] = []
        self._device_turn = threading.Lock()

    def classify(
        self, frame: EncodedFrame, pixels: Image, outlines: Outlines, chosen: Array
    ) -> Array:
        result: Future[Array] = Future()
        self._waiting.append((Request(frame, outlines, chosen), result))
        with self._device_turn:
            if not result.done():
                self._run([self._waiting.pop() for _ in range(len(self._waiting))])
        return result.result()

    def _run(self, batch: list[tuple[Request, Future[Array]]]) -> None:
        try:
            readings = self._on_device.read([request for request, _ in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
                return
            # One frame that the device cannot decode must not cost the other cameras theirs.
            for entry in batch:
                self._run([entry])
        else:
            for (_, result), reading in zip(batch, readings, strict=True):
                result.set_result(reading)
