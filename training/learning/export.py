"""Packs trained networks into a model file."""

import io
import warnings

import safetensors.torch
import torch

from occupancy.vision.model_file import Manifest, ModelFile
from training.learning.networks import SlotNetwork


def to_onnx(network: torch.nn.Module, example: torch.Tensor) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a fraction of a second; the newer one takes several.
        torch.onnx.export(
            network.eval(),
            (example,),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["patches"],
            output_names=["logits"],
            dynamic_axes={"patches": {0: "count"}, "logits": {0: "count"}},
        )
    return graph.getvalue()


def slot_graph(network: SlotNetwork) -> bytes:
    size = network.architecture.patch_px
    return to_onnx(network, torch.zeros(2, size, size, 4, dtype=torch.uint8))


def export_model(manifest: Manifest, networks: dict[str, SlotNetwork]) -> ModelFile:
    graphs = {name: slot_graph(network) for name, network in networks.items()}
    tensors = {name: safetensors.torch.save(net.state_dict()) for name, net in networks.items()}
    return ModelFile(manifest, graphs, tensors)
