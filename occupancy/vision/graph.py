"""Runs an ONNX graph. Its answers are checked, because a model file may come from anyone."""

import os

import numpy as np
import onnxruntime

from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput

_FATAL_ONLY = 4
_CPU = onnxruntime.OrtMemoryInfo(
    "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
)
# An arena never shrinks, so one for each graph would triple the memory of every lot's model.
onnxruntime.create_and_register_allocator(_CPU, onnxruntime.OrtArenaCfg({}))


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # Workers run frames side by side, which scales better than splitting one. No pool then spins.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.use_env_allocators", "1")
    # A pattern reserves a block for each shape of input, and is no quicker.
    options.enable_mem_pattern = False
    # By default a graph may take its weights from any file under the working directory.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    # Failures are raised; it would also print them.
    options.log_severity_level = _FATAL_ONLY
    return options


class Graph:
    """Several threads may run it at once."""

    def __init__(self, graph: bytes) -> None:
        try:
            self._session = onnxruntime.InferenceSession(
                graph, _options(), providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise BadInput(f"the model's network does not load: {_first_line(error)}") from None

    def run(self, output: str | None, shape: tuple[int | None, ...], **inputs: Array) -> Array:
        """That output, or else the first. It must have `shape`, where None is any length."""
        try:
            answer = np.asarray(self._session.run(output and [output], inputs)[0], np.float32)
        except Exception as error:
            raise BadInput(f"the model's network does not run: {_first_line(error)}") from None
        fits = answer.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, answer.shape, strict=True)
        )
        if not fits or not np.isfinite(answer).all():
            raise BadInput("the model's network gives answers that are not what its method needs")
        return answer


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
