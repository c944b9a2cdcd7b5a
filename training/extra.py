"""Tells whether the heavy dependencies are installed, without importing them."""

from importlib.util import find_spec

from occupancy.vision.errors import BadInput


def require_training_extra() -> None:
    if not all(map(find_spec, ("torch", "timm", "sklearn", "onnx", "safetensors"))):
        raise BadInput(
            'training needs the train extra: run pip install ".[train]" in Parkweb\'s folder'
        )
