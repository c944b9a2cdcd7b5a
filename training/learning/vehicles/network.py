"""Zheng et al.'s one-stage network: a ResNet, a feature pyramid, and 3D anchors in every cell."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.resnet import BasicBlock

from occupancy.vision.box_detector import PADDING_LEVEL

STRIDES = (8, 16, 32)
_PIXEL_DEVIATION = 57.5


class Cells(NamedTuple):
    """(frames, cells, ...), finest level first. `box_detector` describes the first five."""

    logits: Tensor
    bases: Tensor
    axes: Tensor
    spreads: Tensor
    sizes: Tensor
    """(frames, cells, anchors, 3): each anchor's corrected size."""
    anchor_logits: Tensor


def _convolution(before: int, after: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def _stage(before: int, after: int, blocks: int) -> nn.Sequential:
    shortcut = _convolution(before, after, 1, 2)[:2]
    later = (BasicBlock(after, after) for _ in range(blocks - 1))
    return nn.Sequential(BasicBlock(before, after, 2, shortcut), *later)


def slim_resnet(pretrained: bool) -> tuple[list[nn.Module], tuple[int, ...]]:
    """About half as wide as ResNet-18, to read a frame in a tenth of a second on one core."""
    stem = nn.Sequential(_convolution(3, 16, stride=2), _convolution(16, 32, stride=2))
    stages = [nn.Sequential(stem, _stage(32, 64, 2)), _stage(64, 128, 2), _stage(128, 160, 2)]
    return list(stages), (64, 128, 160)


def resnet18(pretrained: bool) -> tuple[list[nn.Module], tuple[int, ...]]:
    """Its first three stages, then a light one."""
    import timm

    whole = timm.create_model("resnet18.a1_in1k", pretrained=pretrained)
    first = whole.get_parameter("conv1.weight")
    first.data = first.data.flip(1)  # Frames are BGR.
    names = "conv1", "bn1", "act1", "maxpool", "layer1", "layer2"
    early = nn.Sequential(*map(whole.get_submodule, names))
    return [early, whole.get_submodule("layer3"), _stage(256, 128, 2)], (128, 256, 128)


Backbone = Callable[[bool], tuple[list[nn.Module], tuple[int, ...]]]


class BoxNetwork(nn.Module):
    """BGR frames (count, height, width, 3) in, with sides that are multiples of 32."""

    anchors: Tensor

    def __init__(
        self, backbone: Backbone, anchors: Tensor, pretrained: bool = False, width: int = 64
    ) -> None:
        super().__init__()
        stages, widths = backbone(pretrained)
        self.stages = nn.ModuleList(stages)
        self.laterals = nn.ModuleList(_convolution(before, width, 1) for before in widths)
        self.smoothing = nn.ModuleList(_convolution(width, width) for _ in widths)
        self.heads = nn.ModuleList(self._head(width, 11 + 4 * len(anchors)) for _ in widths)
        self.register_buffer("anchors", anchors)

    @staticmethod
    def _head(width: int, outputs: int) -> nn.Module:
        last = nn.Conv2d(width, outputs, 1)
        nn.init.normal_(last.weight, std=0.01)
        # Nearly every cell is empty, and the first steps should not be spent learning so.
        last.bias = nn.Parameter(-4 * torch.eye(outputs)[0])
        return nn.Sequential(_convolution(width, width), last)

    def cells(self, frames: Tensor) -> Cells:
        maps = [((frames.float() - PADDING_LEVEL) / _PIXEL_DEVIATION).permute(0, 3, 1, 2)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        levels: list[Tensor] = []
        above = None
        for level in reversed(range(len(STRIDES))):
            merged = self.laterals[level](maps[level + 1])
            if above is not None:
                merged = merged + functional.interpolate(above, scale_factor=2.0)
            above = self.smoothing[level](merged)
            levels.insert(0, self._placed(self.heads[level](above).float(), STRIDES[level]))
        raw, count = torch.cat(levels, dim=1), len(self.anchors)
        corrections = raw[..., 11 + count :].reshape(len(raw), -1, count, 3)
        return Cells(
            raw[..., 0],
            raw[..., 1:3],
            raw[..., 3:9],
            0.01 + (raw[..., 9:11].clamp(-4, 4) - 1.5).exp(),
            self.anchors * (0.1 * corrections).exp(),
            raw[..., 11 : 11 + count],
        )

    @staticmethod
    def _placed(raw: Tensor, stride: int) -> Tensor:
        """One level's cells in a row, with lengths in pixels from the frame's corner."""
        raw = raw.permute(0, 2, 3, 1)
        ones = torch.ones_like(raw[..., :1])
        middles = torch.cat([ones.cumsum(2), ones.cumsum(1)], dim=-1) - 0.5
        lengths = torch.cat([middles + 2 * raw[..., 1:3], 2 * raw[..., 3:9]], dim=-1) * stride
        return torch.cat([raw[..., :1], lengths, raw[..., 9:]], dim=-1).flatten(1, 2)

    def forward(self, frames: Tensor) -> Tensor:
        cells = self.cells(frames)
        sizes = (cells.anchor_logits.softmax(dim=-1)[..., None] * cells.sizes).sum(dim=-2)
        scores = cells.logits.sigmoid()[..., None]
        return torch.cat([scores, cells.bases, cells.axes, cells.spreads, sizes], dim=-1)
