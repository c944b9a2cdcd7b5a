"""Gives the batching reader the networks that it runs."""

from occupancy.cuda import BatchingReader
from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader
from training.learning.networks import best_device, load_network


def require_cuda() -> None:
    if best_device().type != "cuda":
        raise BadInput("torch finds no CUDA device; check the driver, or leave out --gpu")


def gpu_reader(model: ModelFile) -> SlotReader:
    """Only a cascade carries weights for torch; the other methods read on the processor."""
    if not model.manifest.is_cascade:
        return SlotReader(model)
    return BatchingReader(model, load_network, best_device())
