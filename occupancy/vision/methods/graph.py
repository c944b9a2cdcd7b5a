"""A model file's ONNX graph, whose answers are checked because the file may come from anyone."""

import numpy as np

from occupancy.vision.arrays import Array
from occupancy.vision.classifier import onnx_session
from occupancy.vision.errors import BadInput


class Graph:
    def __init__(self, graph: bytes) -> None:
        self._session = onnx_session(graph)

    def run(self, output: str, shape: tuple[int | None, ...], **inputs: Array) -> Array:
        """One output, which must have this `shape`; None there stands for any length."""
        try:
            answer = np.asarray(self._session.run([output], inputs)[0], np.float32)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            cause = str(error).partition("\n")[0]
            raise BadInput(f"the model's network does not run: {cause}") from None
        fits = answer.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, answer.shape, strict=True)
        )
        if not fits or not np.isfinite(answer).all():
            raise BadInput(f"the model's network gives {output} that are not what its method needs")
        return answer
