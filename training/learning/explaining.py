"""Shows why a model read a slot as it did: feature maps, the telling one, a heat map. No torch."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import onnx
from onnx.utils import Extractor

from occupancy.vision.arrays import Array, Image
from occupancy.vision.graph import Graph
from occupancy.vision.methods import classifier_for
from occupancy.vision.methods.crops import cut_crops, stacked
from occupancy.vision.model_file import Manifest, ModelFile, NetworkSpec
from occupancy.vision.odds import sigmoid
from occupancy.vision.outlines import Outlines
from occupancy.vision.patches import cut_patches

_NO_MAPS = {
    "crop-network": "A transformer reads a slot as tokens that all attend to each other",
    "keypoints": "This method counts SIFT keypoints and has no network",
    "detector": "A detector finds boxes in the whole frame, and only then matches them to slots",
    "vehicle-boxes": "This method finds 3D boxes in the whole frame, then matches them to slots",
}
_PICTURE_PX, _TILE_PX, _TILES = 256, 62, 64
_BATCH = 32


@dataclass(frozen=True)
class Look:
    """What one network made of the slot."""

    name: str
    p_occupied: float
    channels: int
    telling_channel: int
    crop: Image
    heat_map: Image
    telling_map: Image
    feature_maps: Image
    """The most telling channels, from the top left."""


@dataclass(frozen=True)
class Explanation:
    p_occupied: float
    networks: list[Look]
    no_maps: str | None


def explain(model: ModelFile, frame: Image, outlines: Outlines, slot: int) -> Explanation:
    manifest, chosen = model.manifest, np.array([slot])
    p_occupied = float(classifier_for(model).read(frame, outlines, chosen)[0])
    looks = []
    for spec in manifest.networks if manifest.method in ("patch-cascade", "crop-network") else []:
        if halves := _split_at_maps(model.graphs[spec.name], manifest):
            if manifest.crop:
                crops = cut_crops(frame, outlines, chosen, manifest.crop, spec.patch_px)
                patch = stacked(crops, spec.patch_px)
            else:
                patch = cut_patches(frame, outlines, chosen, spec.patch_px, manifest.context)
            looks.append(_look(spec, patch, *halves))
    no_maps = None if looks else f"{_NO_MAPS[manifest.method]}, so a slot has no feature maps."
    return Explanation(p_occupied, looks, no_maps)


def grey_rendering(feature_map: Array) -> Image:
    """From its least value in black to its greatest in white, rounded down."""
    span = np.ptp(feature_map)
    return ((feature_map - feature_map.min()) / (span or 1) * 255).astype(np.uint8)


def _split_at_maps(graph: bytes, manifest: Manifest) -> tuple[str, Graph, Graph] | None:
    """The name of the last feature maps, the network up to them, and the rest of it."""
    whole = onnx.load_from_string(graph)
    if manifest.is_cascade:
        name = [node for node in whole.graph.node if node.op_type == "ReduceMean"][-1].input[0]
        maps = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        whole.graph.value_info.append(maps)
    elif (name := "maps") not in (output.name for output in whole.graph.output):
        return None
    cut = Extractor(whole).extract_model
    ends = (["patches"], [name]), (["patches", name], ["logits"])
    trunk, head = (Graph(cut(*each).SerializeToString()) for each in ends)
    return name, trunk, head


def _look(spec: NetworkSpec, patch: Array, name: str, trunk: Graph, head: Graph) -> Look:
    """Blanks each channel, then each cell, to see how much of the reading goes with it."""
    maps = trunk.run(name, (1, None, None, None), patches=patch)
    _, channels, height, width = maps.shape

    def logits(kept: Array) -> Array:
        answers = []
        for some in np.array_split(kept, math.ceil(len(kept) / _BATCH)):
            inputs = {name: maps * some, "patches": patch.repeat(len(some), axis=0)}
            answers.append(head.run("logits", (len(some),), **inputs))
        return np.concatenate(answers)

    whole = logits(np.ones((1, 1, 1, 1), bool))[0]
    but_a_channel = ~np.eye(channels, dtype=bool)[..., None, None]
    but_a_cell = ~np.eye(height * width, dtype=bool).reshape(-1, 1, height, width)
    by_channel, by_cell = (
        np.sign(whole) * (whole - logits(k)) for k in (but_a_channel, but_a_cell)
    )
    order = np.argsort(-by_channel, kind="stable")
    crop = cv2.resize(patch[0, ..., :3], (_PICTURE_PX, _PICTURE_PX))
    heat = (by_cell.clip(0) / max(by_cell.max(), 1e-9) * 255).astype(np.uint8)
    glow = cv2.applyColorMap(
        cv2.resize(heat.reshape(height, width), crop.shape[:2]), cv2.COLORMAP_INFERNO
    )
    return Look(
        spec.name,
        float(sigmoid(whole / spec.temperature)),
        channels,
        int(order[0]),
        crop,
        cv2.addWeighted(crop, 0.45, glow, 0.55, 0),
        _enlarged(maps[0, order[0]], _PICTURE_PX),
        _sheet(maps[0, order[:_TILES]]),
    )


def _enlarged(feature_map: Array, px: int) -> Image:
    return cv2.resize(grey_rendering(feature_map), (px, px), interpolation=cv2.INTER_NEAREST_EXACT)


def _sheet(maps: Array) -> Image:
    side = math.ceil(len(maps) ** 0.5)
    tiles = np.full((side**2, _TILE_PX + 2, _TILE_PX + 2), 128, np.uint8)
    tiles[: len(maps), 1:-1, 1:-1] = [_enlarged(each, _TILE_PX) for each in maps]
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, side)])
