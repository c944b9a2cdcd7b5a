"""Packs trained networks for serving."""

import io
import warnings

import numpy as np
import onnx
import safetensors.torch
import torch

from occupancy.vision.model_file import Manifest, ModelFile
from training.learning.networks import SlotNetwork

_PATCHES = {"patches": {0: "count"}, "logits": {0: "count"}}
_FRAMES = {"frames": {1: "height", 2: "width"}, "cells": {1: "count"}}


def to_onnx(
    network: torch.nn.Module, example: torch.Tensor, free_axes: dict[str, dict[int, str]] = _PATCHES
) -> bytes:
    """`free_axes` names the input and the outputs, each with the axes whose length may vary."""
    first, *outputs = free_axes
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a fraction of a second; the newer one takes several.
        torch.onnx.export(
            network.eval(),
            (example,),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=[first],
            output_names=outputs,
            dynamic_axes=free_axes,
        )
    return graph.getvalue()


def slot_graph(network: SlotNetwork) -> bytes:
    size = network.architecture.patch_px
    return to_onnx(network, torch.zeros(2, size, size, 4, dtype=torch.uint8))


def box_graph(network: torch.nn.Module, description: str) -> bytes:
    """Its kernels are stored at half precision, and widened once as it loads."""
    example = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    model = onnx.load_from_string(to_onnx(network, example, _FRAMES))
    for kernel in (tensor for tensor in model.graph.initializer if len(tensor.dims) == 4):
        name, halves = kernel.name, onnx.numpy_helper.to_array(kernel).astype(np.float16)
        kernel.CopyFrom(onnx.numpy_helper.from_array(halves, f"{name}.half"))
        widening = onnx.helper.make_node("Cast", [kernel.name], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, widening)
    model.doc_string = description
    return model.SerializeToString()


def export_model(manifest: Manifest, networks: dict[str, SlotNetwork]) -> ModelFile:
    graphs = {name: slot_graph(network) for name, network in networks.items()}
    tensors = {name: safetensors.torch.save(net.state_dict()) for name, net in networks.items()}
    return ModelFile(manifest, graphs, tensors)
