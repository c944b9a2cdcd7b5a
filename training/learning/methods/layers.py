"""The few layers of the papers that no library has."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_GROUP_SIZE = 16
_PROXY_SAMPLES, _PROXY_EPSILON = 64, 0.03


class Grey(nn.Module):
    def forward(self, rgb: Tensor) -> Tensor:
        return 0.299 * rgb[:, :1] + 0.587 * rgb[:, 1:2] + 0.114 * rgb[:, 2:]


class SpatialTransformer(nn.Module):
    """Learns an affine map that brings the slot into place, and resamples it at 3 by 2."""

    grid: Tensor

    def __init__(self, px: int) -> None:
        super().__init__()
        side = ((px - 4) // 2 - 4) // 2
        affine = nn.Linear(20 * side**2, 6)
        nn.init.zeros_(affine.weight)
        affine.bias.data = torch.eye(2, 3).flatten()
        self.locate = nn.Sequential(
            *(nn.Conv2d(3, 20, 5), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(20, 20, 5), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Flatten(), affine),
        )
        self.shape = px, px * 2 // 3
        # `affine_grid` itself cannot be exported at the operator set in use.
        plain = functional.affine_grid(torch.eye(2, 3)[None], [1, 1, *self.shape], False)
        self.register_buffer("grid", functional.pad(plain.reshape(-1, 2), (0, 1), value=1))

    def forward(self, planes: Tensor) -> Tensor:
        # Damped, or one step of Adam over so many inputs throws the view off the crop.
        start = torch.eye(2, 3, device=planes.device)
        affine = start + 0.05 * (self.locate(planes).reshape(-1, 2, 3) - start)
        grid = (self.grid @ affine.transpose(1, 2)).reshape(-1, *self.shape, 2)
        return functional.grid_sample(planes, grid, align_corners=False)


class ShiftedPatches(nn.Module):
    """Shifted patch tokenisation: each patch comes with four copies moved by half its side."""

    def __init__(self, side: int, width: int) -> None:
        super().__init__()
        self.side, values = side, 15 * side**2
        self.project = nn.Sequential(nn.LayerNorm(values), nn.Linear(values, width))

    def forward(self, planes: Tensor) -> Tensor:
        half = self.side // 2
        moves = ((x, -x, y, -y) for x in (half, -half) for y in (half, -half))
        copies = torch.cat([planes, *(functional.pad(planes, move) for move in moves)], dim=1)
        return self.project(
            functional.pixel_unshuffle(copies, self.side).flatten(2).transpose(1, 2)
        )


class LocalAttention(nn.Module):
    """Locality self-attention: a learned temperature, and no token attends to itself."""

    diagonal: Tensor

    def __init__(self, plain: Any, tokens: int) -> None:
        super().__init__()
        self.qkv, self.proj, self.heads = plain.qkv, plain.proj, plain.num_heads
        self.log_scale = nn.Parameter(torch.tensor(plain.scale).log())
        self.register_buffer("diagonal", -1e4 * torch.eye(tokens))

    def forward(self, tokens: Tensor, **unused: Any) -> Tensor:
        count, length, _ = tokens.shape
        split = self.qkv(tokens).reshape(count, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        queries, keys, values = split.unbind()
        scores = queries @ keys.transpose(2, 3) * self.log_scale.exp() + self.diagonal
        return self.proj((scores.softmax(dim=-1) @ values).transpose(1, 2).flatten(2))


class ProxyNorm(nn.Module):
    """Layer norm, then the activation standardised by what it would make of a Gaussian."""

    gaussian: Tensor

    def __init__(self, batch_norm: Any) -> None:
        super().__init__()
        self.act, self.weight, self.bias = batch_norm.act, batch_norm.weight, batch_norm.bias
        self.shift, self.spread = (nn.Parameter(torch.zeros_like(self.bias)) for _ in range(2))
        quantiles = (torch.arange(_PROXY_SAMPLES) + 0.5) / _PROXY_SAMPLES
        self.register_buffer("gaussian", torch.special.ndtri(quantiles)[:, None])

    def forward(self, maps: Tensor) -> Tensor:
        normal = functional.group_norm(maps, 1, self.weight, self.bias)
        if isinstance(self.act, nn.Identity):
            return normal
        proxy = self.act((self.gaussian * (1 + self.spread) + self.shift) * self.weight + self.bias)
        mean = proxy.mean(dim=0)
        deviation = (((proxy - mean) ** 2).mean(dim=0) + _PROXY_EPSILON).sqrt()
        return (self.act(normal) - mean[:, None, None]) / deviation[:, None, None]


def grouped(depthwise: Any) -> nn.Conv2d:
    """A convolution in groups of 16 channels that starts out equal to a depthwise one."""
    width = depthwise.in_channels
    shape = depthwise.kernel_size, depthwise.stride, depthwise.padding
    wider = nn.Conv2d(width, width, *shape, groups=width // _GROUP_SIZE, bias=False)
    own = torch.eye(_GROUP_SIZE).repeat(width // _GROUP_SIZE, 1)
    wider.weight.data = depthwise.weight.data * own[:, :, None, None]
    return wider
