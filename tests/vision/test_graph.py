from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from occupancy.vision.classifier import CpuClassifier
from occupancy.vision.errors import BadInput
from occupancy.vision.graph import Graph
from tests.support import lot


def answering(values, takes="patches"):
    """A graph that gives these values, whatever it is shown."""
    graph = helper.make_graph(
        [helper.make_node("Identity", ["values"], ["logits"])],
        "constant",
        [helper.make_tensor_value_info(takes, onnx.TensorProto.UINT8, None)],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(values, np.float32), "values")],
    )
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (b"not a graph", "does not load"),
        (answering([1] * 12, takes="other").SerializeToString(), "does not run"),
        (answering([1]).SerializeToString(), "not what its method needs"),
        (answering([np.nan] * 12).SerializeToString(), "not what its method needs"),
    ],
    ids=["garbage", "other input", "too few", "not numbers"],
)
def test_a_cascade_with_a_wrong_graph_is_refused_in_one_line(model, graph, cause, capfd):
    wrong = replace(model, graphs=model.graphs | {"quick": graph})
    with pytest.raises(BadInput, match=f"^[^\n]*{cause}[^\n]*$"):
        CpuClassifier(wrong).read(lot.image(), lot.OUTLINES)
    assert capfd.readouterr() == ("", "")


def test_a_graph_reads_no_file_beside_the_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(
        answering(range(512)), "graph.onnx", save_as_external_data=True, location="weights.bin"
    )
    with pytest.raises(BadInput, match="does not load"):
        Graph((tmp_path / "graph.onnx").read_bytes())
