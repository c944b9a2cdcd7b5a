"""The networks that read crops. `docs/papers.md` says which of their details are our choice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import Tensor, nn
from torchvision.models import AlexNet

from training.learning.methods import layers
from training.learning.methods.backbones import Backbones, for_relu, normalised
from training.learning.methods.heads import (
    AdversarialHead,
    BottleneckHead,
    ContrastiveHead,
    Head,
    TwoTokenHead,
    dense,
)
from training.learning.methods.registry import STUDENT_MODULES, Method

_EFFICIENTNET = "efficientnet_b0.ra_in1k"
_VIT = "vit_tiny_patch16_224.augreg_in21k_ft_in1k"
# VGG's last convolution, its ReLU and its pooling.
_LAST_LAYERS = 3
WIDE = 4096
"""The dense layers of AlexNet, VGG and CarNet."""


class Parts(NamedTuple):
    trunk: nn.Sequential
    head: Head
    freezable: int = 0
    """How many of the trunk's first layers a frozen run leaves alone."""


@dataclass(frozen=True)
class Order:
    method: Method
    px: int
    backbones: Backbones

    @torch.no_grad()
    def shape_after(self, trunk: nn.Module) -> torch.Size:
        return trunk.eval()(torch.zeros(1, 3, self.px, self.px)).shape[1:]

    def flat(self, trunk: nn.Sequential, *widths: int, dropout: float = 0.0) -> Parts:
        """The trunk, with dense layers on all of its feature maps' cells."""
        hidden = dense([self.shape_after(trunk).numel(), *widths], dropout)
        return Parts(trunk, Head(hidden, widths[-1]))


class CropNetwork(nn.Module):
    """uint8 BGR crops (count, px, px, 3) in, the logit of "occupied" out."""

    def __init__(self, method: Method, px: int, pretrained: bool) -> None:
        super().__init__()
        backbones = Backbones(pretrained)
        build = ARCHITECTURES[method.architecture]
        self.trunk, self.head, self.freezable = build(Order(method, px, backbones))
        self.px, self.start = px, backbones.start

    def maps(self, crops: Tensor) -> Tensor:
        return self.trunk(normalised(crops))

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.maps(crops))


def _vgg(depth: int, head: str, order: Order) -> Parts:
    trunk = order.backbones.vgg(depth)
    shape = order.shape_after(trunk)
    classifier: Head
    if head == "vib":
        classifier = BottleneckHead(shape.numel(), order.method.beta)
    elif head == "adversarial":
        classifier = AdversarialHead(dense([shape.numel(), 2048, 1024]), 1024)
    else:
        hidden = dense([shape.numel(), WIDE, WIDE], order.method.dropout)
        if head == "batch-norm":
            hidden.insert(0, nn.BatchNorm2d(shape[0]))
        classifier = Head(hidden, WIDE)
    return Parts(trunk, classifier, len(trunk) - _LAST_LAYERS)


def _alexnet(order: Order) -> Parts:
    with torch.device("meta"):  # Its dense layers, which suit one size, are never allocated.
        features = AlexNet().features
    return order.flat(for_relu(features.to_empty(device="cpu")), WIDE, WIDE, dropout=0.5)


def _malexnet(order: Order) -> Parts:
    convolutions = nn.Conv2d(3, 16, 11, 4), nn.Conv2d(16, 20, 5), nn.Conv2d(20, 30, 3)
    stages = (layer for each in convolutions for layer in (each, nn.ReLU(), nn.MaxPool2d(3, 2)))
    return order.flat(nn.Sequential(*stages), 48)


def _carnet(order: Order) -> Parts:
    trunk = nn.Sequential()
    for (before, after), padding in zip(pairwise((3, 96, 192, 384)), (0, 6, 10), strict=True):
        convolution = nn.Conv2d(before, after, 11, padding=padding, dilation=2)
        trunk.extend([convolution, nn.ReLU(), nn.MaxPool2d(2)])
    return order.flat(trunk, WIDE, WIDE, dropout=0.4)


def _contrastive(order: Order) -> Parts:
    trunk = nn.Sequential(layers.SpatialTransformer(order.px))
    for before, after in pairwise((3, 16, 32, 64, 128, 256, 512)):
        trunk.extend([nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU()])
        if after < 512:
            trunk.append(nn.MaxPool2d(2, ceil_mode=True))
    hidden = dense([order.shape_after(trunk).numel(), 256, 256])
    return Parts(trunk, ContrastiveHead(hidden, 256))


class _Features(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, planes: Tensor) -> Tensor:
        return self.model.forward_features(planes)


class _Pooling(nn.Module):
    """What a timm model does between its features and its classifier."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, maps: Tensor) -> Tensor:
        return self.model.forward_head(maps, pre_logits=True)


def _whole(model: Any) -> Parts:
    head = Head(_Pooling(model), model.head_hidden_size)
    nn.init.zeros_(head.classifier.weight)  # A random start would jolt the pretrained layers.
    return Parts(nn.Sequential(_Features(model)), head)


def _convolutional(name: str, order: Order) -> Parts:
    return _whole(order.backbones.timm(name, num_classes=0))


def _transformer(name: str, order: Order) -> Parts:
    return _whole(order.backbones.timm(name, num_classes=0, img_size=order.px))


def _small_data_vit(improved: bool, order: Order) -> Parts:
    model = Backbones(pretrained=False).timm(_VIT, num_classes=0, img_size=order.px)
    if improved:
        model.patch_embed = layers.ShiftedPatches(16, model.embed_dim)
        for block in model.blocks:
            block.attn = layers.LocalAttention(block.attn, model.pos_embed.shape[1])
    return _whole(model)


def _deit(order: Order) -> Parts:
    name = "deit_tiny_distilled_patch16_224.fb_in1k"
    model = order.backbones.timm(name, num_classes=0, img_size=order.px)
    return Parts(nn.Sequential(_Features(model)), TwoTokenHead(model.embed_dim))


def _efficientnet_p(order: Order, modules: int = 7, option: str = "") -> Parts:
    whole = order.backbones.timm(_EFFICIENTNET, num_classes=0)
    trunk = nn.Sequential(whole.conv_stem, whole.bn1, *whole.blocks[:modules])
    for name, layer in list(trunk.named_modules()):
        if option == "grouped" and name.endswith("conv_dw"):
            trunk.set_submodule(name, layers.grouped(layer))
        elif option == "proxy-norm" and isinstance(layer, BatchNormAct2d):
            trunk.set_submodule(name, layers.ProxyNorm(layer))
    dilated = partial(nn.Conv2d, 256, 256, 3, padding=2, dilation=2)
    narrowing = nn.Conv2d(order.shape_after(trunk)[0], 256, 1)
    trunk.append(for_relu(nn.Sequential(narrowing, dilated(), nn.ReLU(), dilated(), nn.SiLU())))
    hidden = for_relu(dense([256, 558, 191, 49, 7], activation=nn.SiLU))
    return Parts(trunk, Head(hidden.insert(0, nn.AdaptiveAvgPool2d(1)), 7))


def _feature_maps(stages: Sequence[Sequence[int]], order: Order) -> Parts:
    """Each stage is some convolutions, by their widths, and a pooling. All end in 16 channels."""
    trunk, before = nn.Sequential(layers.Grey()), 1
    for number, widths in enumerate(stages, 1):
        for width in widths:
            trunk.extend([nn.Conv2d(before, width, 3, padding=1), nn.ReLU()])
            before = width
        trunk.append(nn.MaxPool2d(2))
        if number == 3:
            trunk.append(nn.Dropout(0.25))
    return order.flat(for_relu(trunk), 64)


ARCHITECTURES: dict[str, Callable[[Order], Parts]] = {
    "vgg16-vib": partial(_vgg, 16, "vib"),
    "vgg16-batch-norm": partial(_vgg, 16, "batch-norm"),
    "vgg16-adversarial": partial(_vgg, 16, "adversarial"),
    "vgg16": partial(_vgg, 16, "plain"),
    "vgg19": partial(_vgg, 19, "plain"),
    "alexnet": _alexnet,
    "malexnet": _malexnet,
    "carnet": _carnet,
    "contrastive": _contrastive,
    "resnet50": partial(_convolutional, "resnet50.a1_in1k"),
    "mobilenet": partial(_convolutional, "mobilenetv3_large_100.ra_in1k"),
    "efficientnet-b0": partial(_convolutional, _EFFICIENTNET),
    "vit": partial(_transformer, _VIT),
    "vit-scratch": partial(_small_data_vit, False),
    "vit-spt-lsa": partial(_small_data_vit, True),
    "deit": _deit,
    "pit": partial(_transformer, "pit_ti_224.in1k"),
    "efficientnet-p": _efficientnet_p,
    "efficientnet-p-grouped": partial(_efficientnet_p, option="grouped"),
    "efficientnet-p-proxy-norm": partial(_efficientnet_p, option="proxy-norm"),
    **{f"efficientnet-p-{n}": partial(_efficientnet_p, modules=n) for n in STUDENT_MODULES},
    "maps-baseline": partial(_feature_maps, [[8], [16], [16], [16]]),
    "maps-a": partial(_feature_maps, [[8], [32], [32], [16]]),
    "maps-b": partial(_feature_maps, [[8], [16], [16, 16], [16, 16]]),
    "maps-c": partial(_feature_maps, [[4], [8], [], [16]]),
}
