"""The registry of architectures, and the network that wraps each with a VIB head."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import ModelFile, NetworkSpec
from training.learning.vib import VibHead

_PIXEL_MEAN, _PIXEL_DEVIATION = 114.0, 57.5
# Undoes the mask's centring, and leaves a little weight outside so that no sum is zero.
_MASK_OFFSET = 2.05


@dataclass(frozen=True)
class Architecture:
    backbone: Callable[[bool], nn.Module]
    """Builds it, pretrained if asked and available. Takes BGR and mask; gives a feature map."""
    channels: int
    stride: int
    patch_px: int


def _six_convolutions(pretrained: bool) -> nn.Module:
    layers: list[nn.Module] = []
    widths, strides = (4, 16, 32, 32, 64, 64, 96), (2, 2, 1, 2, 1, 2)
    for before, after, stride in zip(widths, widths[1:], strides, strict=False):
        convolution = nn.Conv2d(before, after, 3, stride, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


def _first_stages(name: str, count: int, pretrained: bool) -> nn.Sequential:
    import timm  # Takes seconds, and the quick network does not need it.

    whole = timm.create_model(name, pretrained=pretrained)
    rgb = whole.get_parameter("conv_stem.weight").detach()
    stem = nn.Conv2d(4, len(rgb), 3, stride=2, padding=1, bias=False)
    stem.weight.data = torch.cat([rgb.flip(1), 0.05 * torch.randn_like(rgb[:, :1])], dim=1)
    stages = list(whole.get_submodule("blocks").children())
    return nn.Sequential(stem, whole.get_submodule("bn1"), *stages[:count])


def _enlarging_efficientnet(pretrained: bool) -> nn.Module:
    """Enlarged patches are nearer to what it saw in ImageNet."""
    stages = _first_stages("efficientnet_b0.ra_in1k", 6, pretrained)
    return nn.Sequential(nn.Upsample(128, mode="bilinear"), stages)


ARCHITECTURES = {
    "six-convolutions": Architecture(_six_convolutions, channels=96, stride=16, patch_px=48),
    "mobilenetv3-5-stages": Architecture(
        partial(_first_stages, "mobilenetv3_large_100.ra_in1k", 5),
        channels=112,
        stride=16,
        patch_px=96,
    ),
    "efficientnet-b0-6-stages": Architecture(
        _enlarging_efficientnet, channels=192, stride=24, patch_px=96
    ),
}


class SlotNetwork(nn.Module):
    """uint8 patches (count, size, size, 4) in, the logit of "occupied" out."""

    def __init__(self, architecture: str, pretrained: bool = False) -> None:
        super().__init__()
        if architecture not in ARCHITECTURES:
            raise BadInput(f"this version of Parkweb has no architecture {architecture!r}")
        self.architecture = ARCHITECTURES[architecture]
        self.backbone = self.architecture.backbone(pretrained)
        self.head = VibHead(2 * self.architecture.channels)

    def features(self, patches: Tensor) -> Tensor:
        """The feature map averaged over the whole patch, and over the slot alone."""
        scaled = (patches.float() - _PIXEL_MEAN) / _PIXEL_DEVIATION
        planes = scaled.permute(0, 3, 1, 2)
        maps = self.backbone(planes)
        inside = functional.avg_pool2d(planes[:, 3:], self.architecture.stride) + _MASK_OFFSET
        inside = inside / inside.sum(dim=(2, 3), keepdim=True)
        return torch.cat([maps.mean(dim=(2, 3)), (maps * inside).sum(dim=(2, 3))], dim=1)

    def forward(self, patches: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(patches))
        return logits


def load_network(model: ModelFile, spec: NetworkSpec) -> SlotNetwork:
    network = SlotNetwork(spec.architecture)
    network.load_state_dict(safetensors.torch.load(model.tensors[spec.name]))
    return network.eval()


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
