"""Which cells answer for which box, and what their errors cost."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from training.learning.vehicles.crops import CROP_PX, Crops
from training.learning.vehicles.network import STRIDES, Cells

# Each level answers for boxes whose longer extent in pixels is in its range.
_EXTENTS = ((0, 80), (56, 170), (130, 1e4))
_MIN_EXTENT_PX = 10
_PEAK_WIDTH = 0.3
_MIN_TARGET = 0.15


@cache
def _cell_middles(stride: int, device: torch.device) -> Tensor:
    steps = (torch.arange(CROP_PX // stride, device=device) + 0.5) * stride
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1).flatten(0, 1)


def _inverse(axes: Tensor, floor: Tensor | float) -> Tensor:
    """Of the axes' scatter, widened by `floor` so that a box seen edge-on still has one."""
    x, y = axes.unbind(dim=-1)
    xx, xy, yy = (x * x).sum(-1) + floor**2, (x * y).sum(-1), (y * y).sum(-1) + floor**2
    return torch.stack([yy, -xy, xx], dim=-1) / (xx * yy - xy * xy)[..., None]


def assign(crops: Crops) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: its target score, its box's index, and whether it may be called empty."""
    middles = crops.bases + crops.axes[..., 2, :] / 2
    body = torch.cat([crops.axes[..., :2, :], crops.axes[..., 2:, :] / 2], dim=-2)
    extents = 2 * body.square().sum(dim=-2).sum(dim=-1).sqrt()
    targets, owners, heeded = [], [], []
    for stride, (shortest, longest) in zip(STRIDES, _EXTENTS, strict=True):
        xx, xy, yy = _inverse(body, 0.5 * stride)[..., None].unbind(dim=-2)
        x, y = (_cell_middles(stride, middles.device) - middles[:, :, None]).unbind(dim=-1)
        distances = xx * x * x + 2 * xy * x * y + yy * y * y
        closest = distances.amin(dim=-1, keepdim=True)
        mine = (crops.trust > 0) & (extents > shortest) & (extents < longest)
        peaks = ((closest - distances) / _PEAK_WIDTH).exp() * (mine[..., None] & (closest < 0.7))
        target, owner = peaks.max(dim=1)
        tiny = extents.take_along_dim(owner, 1) < _MIN_EXTENT_PX
        ignored = functional.max_pool2d(crops.ignored, stride).flatten(1) > 0.5
        targets.append(target)
        owners.append(owner)
        heeded.append(torch.where(target > _MIN_TARGET, ~tiny, ~ignored))
    return torch.cat(targets, dim=1), torch.cat(owners, dim=1), torch.cat(heeded, dim=1)


def _doubled(axes: Tensor) -> Tensor:
    x, y = axes[..., :2, :].unbind(dim=-1)
    ground = torch.stack([x * x - y * y, 2 * x * y], dim=-1) / (torch.hypot(x, y)[..., None] + 1e-6)
    return torch.cat([ground, axes[..., 2:, :]], dim=-2)


def box_loss(cells: Cells, crops: Crops, anchors: Tensor) -> Tensor:
    """Confidence, position and axes in metres, size by anchor, and the expected position error."""
    target, owner, heeded = assign(crops)
    entropy = functional.binary_cross_entropy_with_logits(cells.logits, target, reduction="none")
    focus = (cells.logits.sigmoid() - target).square()
    confidence = (entropy * focus * heeded).sum() / (target * heeded).sum().clamp(min=1)

    bases, axes, sizes, trust = (
        column.flatten(2).take_along_dim(owner[..., None], 1)
        for column in (crops.bases, crops.axes, crops.sizes, crops.trust[..., None])
    )
    axes, weight = (
        axes.reshape(len(axes), -1, 3, 2),
        trust[..., 0] * target * (target > _MIN_TARGET) * heeded,
    )
    steps = 2 * axes[..., :2, :] / sizes[..., :2, None]
    metre_px = steps.norm(dim=-1).amax(dim=-1).clamp(min=0.5)
    xx, xy, yy = _inverse(steps, 0.08 * metre_px).unbind(dim=-1)
    x, y = (cells.bases - bases).unbind(dim=-1)
    pulled = torch.stack([xx * x + xy * y, xy * x + yy * y], dim=-1)
    off_m = (steps * pulled[..., None, :]).sum(dim=-1).abs()
    axes_off_m = (cells.axes - _doubled(axes).flatten(-2)).abs() / metre_px[..., None]

    anchor = (sizes[..., None, :] / anchors).log().square().sum(dim=-1).argmin(dim=-1)
    sized = cells.sizes.take_along_dim(anchor[..., None, None], 2)[..., 0, :]
    per_cell = (
        (off_m / 0.25).log1p().sum(dim=-1)
        + 0.4 * (axes_off_m / 0.3).log1p().sum(dim=-1)
        + (sized / sizes).log().abs().sum(dim=-1)
        + 0.15 * functional.cross_entropy(cells.anchor_logits.mT, anchor, reduction="none")
        + 0.1 * (off_m.detach() / cells.spreads + cells.spreads.log()).sum(dim=-1)
    )
    return 4 * confidence + (per_cell * weight).sum() / weight.sum().clamp(min=1)
