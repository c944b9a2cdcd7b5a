"""Builds backbones, pretrained where their weights can be had, and remembers whether they were."""

from typing import Any, Literal

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn
from torchvision.models import vgg

_VGG_LAYERS = {16: "D", 19: "E"}
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def normalised(bgr: Tensor) -> Tensor:
    """uint8 (count, height, width, 3) to ImageNet's standardised RGB planes."""
    # ONNX Runtime reorders whole planes many times faster than each pixel's channels.
    rgb = bgr.permute(0, 3, 1, 2)[:, [2, 1, 0]].float()
    mean, deviation = 255 * torch.tensor([_MEAN, _DEVIATION], device=bgr.device)[..., None, None]
    return (rgb - mean) / deviation


class Backbones:
    def __init__(self, pretrained: bool) -> None:
        self._wanted = pretrained
        self.start: Literal["scratch", "pretrained", "unavailable"] = "scratch"
        """`unavailable` is from scratch too, though pretrained weights were wanted."""

    def timm(self, name: str, **options: Any) -> Any:
        if self._wanted:
            try:
                model = timm.create_model(name, pretrained=True, **options)
            except OSError:
                self.start = "unavailable"
            else:
                self.start = "pretrained"
                return model
        return timm.create_model(name, **options)

    def vgg(self, depth: int) -> nn.Sequential:
        """Only the convolutions: the rest is nine tenths of the weights, and is not used."""
        layers: nn.Sequential = vgg.make_layers(vgg.cfgs[_VGG_LAYERS[depth]])
        if self._wanted:
            try:
                path = hf_hub_download(f"timm/vgg{depth}.tv_in1k", "model.safetensors")
            except OSError:
                self.start = "unavailable"
            else:
                with safe_open(path, "pt") as file:
                    names = layers.state_dict()
                    layers.load_state_dict({n: file.get_tensor(f"features.{n}") for n in names})
                self.start = "pretrained"
                return layers
        return for_relu(layers)


def for_relu(layers: nn.Sequential) -> nn.Sequential:
    """He's initialisation. With torch's, a deep stack without normalisation passes no signal."""
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
    return layers
