"""Reads slots with a cascade of networks: a frame and outlines in, probabilities out."""

from collections.abc import Callable, Sequence

import numpy as np

from occupancy.vision.arrays import Array, Image, Patches
from occupancy.vision.graph import Graph
from occupancy.vision.model_file import Manifest, ModelFile, NetworkSpec
from occupancy.vision.odds import sigmoid
from occupancy.vision.outlines import Outlines
from occupancy.vision.patches import cut_patches

# A batch this small keeps its activations in the processor's cache.
_BATCH = 12
# A reread costs as much as eight first readings, so a hard frame's are capped to keep it quick.
_REREAD_SHARE, _MIN_REREADS = 0.07, 7


def run_cascade(
    manifest: Manifest, counts: Sequence[int], logits_of: Callable[[NetworkSpec, Array], Array]
) -> Array:
    """Probabilities for the slots of frames that have `counts` of them, one frame after another.

    `logits_of` runs one network on the slots whose indices it is given.
    """
    pending = np.arange(sum(counts))
    weighted, weights, probabilities = np.zeros((3, len(pending)))
    for position, network in enumerate(manifest.networks):
        if position:
            pending = _least_sure(np.abs(probabilities - 0.5), counts, manifest.unsure_below - 0.5)
        if not len(pending):
            break
        weighted[pending] += network.weight * logits_of(network, pending) / network.temperature
        weights[pending] += network.weight
        probabilities = sigmoid(weighted / weights)
    return probabilities


def _least_sure(margins: Array, counts: Sequence[int], below: float) -> Array:
    chosen, start = [], 0
    for count in counts:
        limit = max(_MIN_REREADS, round(_REREAD_SHARE * count))
        chosen.append(start + np.argsort(margins[start : start + count])[:limit])
        start += count
    candidates = np.concatenate(chosen)
    return candidates[margins[candidates] < below]


class CpuClassifier:
    def __init__(self, model: ModelFile) -> None:
        self.manifest = model.manifest
        self._graphs = {name: Graph(graph) for name, graph in model.graphs.items()}

    def read(self, frame: Image, outlines: Outlines, chosen: Array | None = None) -> Array:
        """The probability that each outline is occupied, for all or for the `chosen` indices."""
        indices = np.arange(len(outlines)) if chosen is None else chosen

        def logits_of(network: NetworkSpec, pending: Array) -> Array:
            size, context = network.patch_px, self.manifest.context
            return self.logits(
                network, cut_patches(frame, outlines, indices[pending], size, context)
            )

        return run_cascade(self.manifest, [len(indices)], logits_of)

    def logits(self, network: NetworkSpec, patches: Patches) -> Array:
        """One network's uncalibrated logits."""
        graph = self._graphs[network.name]
        batches = (patches[start : start + _BATCH] for start in range(0, len(patches), _BATCH))
        return np.concatenate([graph.run(None, (len(batch),), patches=batch) for batch in batches])
