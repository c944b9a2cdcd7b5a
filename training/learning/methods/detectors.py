"""Trains Faster R-CNN and RetinaNet on the bounding boxes of occupied slots."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN, RetinaNet
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

from occupancy.vision.arrays import Array, Image
from occupancy.vision.methods.detector import detector_size, detector_view
from training.learning.export import to_onnx
from training.learning.methods.backbones import Backbones
from training.learning.methods.registry import Method, Plan
from training.learning.methods.slots import Shown, Slots
from training.learning.methods.stepping import Report, descend
from training.learning.networks import best_device

_TIMM = {"mobilenet": "mobilenetv3_large_100.ra_in1k", "resnet50": "resnet50.a1_in1k"}
# A shortened run has a narrower pyramid.
_FULL_WIDTH, _NARROW_WIDTH = 256, 64
_LEVELS = "0", "1", "2"
_MAX_BOXES, _MIN_SCORE = 300, 0.02
_BLANK = 114


class Detector(NamedTuple):
    graph: bytes
    start: str
    frozen: bool
    steps: int


class _VggStages(nn.Module):
    def __init__(self, layers: nn.Sequential) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, planes: Tensor) -> list[Tensor]:
        pooled = []
        for layer in self.layers:
            planes = layer(planes)
            if isinstance(layer, nn.MaxPool2d):
                pooled.append(planes)
        return pooled


class _Pyramid(nn.Module):
    """A feature pyramid on a backbone's strides of 8, 16 and 32."""

    def __init__(self, name: str, backbones: Backbones, plan: Plan) -> None:
        super().__init__()
        if name in _TIMM:
            self.body = backbones.timm(_TIMM[name], features_only=True)
            widths = self.body.feature_info.channels()[-3:]
        else:
            self.body = _VggStages(backbones.vgg(19))
            widths = [maps.shape[1] for maps in self.body(torch.zeros(1, 3, 32, 32))[-3:]]
        self.is_pretrained = backbones.start == "pretrained"
        self.is_frozen = plan.frozen and self.is_pretrained
        self.body.requires_grad_(not self.is_frozen)
        self.out_channels = _NARROW_WIDTH if plan.steps else _FULL_WIDTH
        self.pyramid = FeaturePyramidNetwork(
            widths, self.out_channels, norm_layer=lambda width: nn.GroupNorm(8, width)
        )

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        if self.is_pretrained:
            self.body.eval()  # A frame or two a batch would skew its statistics.
        return self.pyramid(dict(zip(_LEVELS, self.body(planes)[-3:], strict=True)))


class _Served(nn.Module):
    """A uint8 BGR frame in; rows of left, top, right, bottom and score out."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, frame: Tensor) -> Tensor:
        found = self.detector([_planes(frame)])[0]
        return torch.cat([found["boxes"], found["scores"][:, None]], dim=1)


def _planes(frame: Tensor) -> Tensor:
    return frame.float()[..., [2, 1, 0]].permute(2, 0, 1) / 255


def _detector(name: str, pyramid: _Pyramid, px: int) -> nn.Module:
    sides = tuple((px / 28 * 2**level, px / 20 * 2**level) for level in range(len(_LEVELS)))
    anchors = AnchorGenerator(sides, ((0.4, 0.8, 1.6),) * len(_LEVELS))
    width, height = detector_size(px)
    sizes: dict[str, Any] = {"min_size": height, "max_size": width, "_skip_resize": True}
    if name == "retinanet":
        return RetinaNet(
            pyramid,
            num_classes=1,
            anchor_generator=anchors,
            score_thresh=_MIN_SCORE,
            detections_per_img=_MAX_BOXES,
            **sizes,
        )
    return FasterRCNN(
        pyramid,
        num_classes=2,
        rpn_anchor_generator=anchors,
        rpn_pre_nms_top_n_train=500,
        rpn_post_nms_top_n_test=_MAX_BOXES,
        box_roi_pool=MultiScaleRoIAlign(list(_LEVELS), 7, 2, canonical_scale=px // 7),
        box_batch_size_per_image=128,
        box_score_thresh=_MIN_SCORE,
        box_detections_per_img=_MAX_BOXES,
        **sizes,
    )


def learn_detector(method: Method, plan: Plan, slots: Slots, report: Report) -> Detector:
    """Both heuristics read the same detector, so the latest one is kept."""
    key = method.architecture, plan, slots.numbers.tobytes()
    if slots.memo.get("detector", [None])[0] != key:
        slots.memo["detector"] = key, _learn(method, plan, slots, report)
    return slots.memo["detector"][1]


def _learn(method: Method, plan: Plan, slots: Slots, report: Report) -> Detector:
    name, backbone = method.architecture.split("/")
    torch.manual_seed(plan.seed)
    backbones, rng = Backbones(plan.pretrained), np.random.default_rng([plan.seed, 1])
    pyramid = _Pyramid(backbone, backbones, plan)
    detector, frames = _detector(name, pyramid, plan.px), list(slots.labelled().by_frame())

    def loss_of(indices: Array, progress: float) -> tuple[Tensor, None]:
        images, targets = [], []
        for index in indices:
            view, boxes = _window(*_scene(frames[index], slots, plan.px), plan, rng)
            images.append(_planes(torch.from_numpy(view).to(best_device())))
            corners = torch.from_numpy(boxes).float().reshape(-1, 4).to(best_device())
            labels = torch.full_like(corners[:, 0], name != "retinanet", dtype=torch.long)
            targets.append({"boxes": corners, "labels": labels})
        return torch.stack(list(detector(images, targets).values())).sum(), None

    steps = descend(detector, plan, len(frames), loss_of, report)
    example = torch.from_numpy(detector_view(frames[0].pixels(), plan.px))
    graph = to_onnx(_Served(detector), example, {"frame": {}, "boxes": {0: "count"}})
    return Detector(graph, backbones.start, pyramid.is_frozen, steps)


def _scene(shown: Shown, slots: Slots, px: int) -> tuple[Image, Array]:
    """The frame and its occupied slots' bounds. Unlabelled slots may hold cars, so are blanked."""
    view = detector_view(shown.pixels(), px)
    bounds = shown.outlines.bounds * detector_size(px)
    hidden = np.zeros(view.shape[:2], bool)
    for hide, some in ((True, np.delete(bounds, shown.chosen, 0)), (False, bounds[shown.chosen])):
        for (left, top), (right, bottom) in some.round().clip(0).astype(int):
            hidden[top:bottom, left:right] = hide
    view[hidden] = _BLANK
    return view, bounds[shown.chosen[slots.every_state[shown.numbers] == 1]]


def _window(view: Image, boxes: Array, plan: Plan, rng: np.random.Generator) -> tuple[Image, Array]:
    """Mirrored half the time. A shortened run takes a square around some car."""
    size = whole = np.array(view.shape[1::-1])
    corner = np.zeros(2, int)
    if plan.steps:
        size = np.full(2, plan.px // 2)
        middle = rng.choice(boxes).mean(axis=0) if len(boxes) else rng.random(2) * whole
        corner = (middle - size * rng.uniform(0.2, 0.8, 2)).clip(0, whole - size).astype(int)
    view = view[corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]]
    inside = (boxes - corner).clip(0, size)
    sides, full_sides = np.ptp(inside, axis=1), np.ptp(boxes, axis=1)
    inside = inside[(sides.prod(axis=1) > 0.4 * full_sides.prod(axis=1)) & (sides > 1).all(axis=1)]
    if plan.augmented and rng.random() < 0.5:
        view, inside[..., 0] = view[:, ::-1], size[0] - inside[:, ::-1, 0]
    return np.ascontiguousarray(view), inside
