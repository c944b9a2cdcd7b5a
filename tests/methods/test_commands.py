import json
import subprocess
import sys
from argparse import ArgumentParser

import pytest

from benchmarks.papers.ledger import Ledger, score
from occupancy.vision.errors import BadInput
from tests.support import lot
from tests.support.processes import MANAGE
from training import adapt_command
from training.learning.scores import Confusion


def adapt(*arguments):
    adapt_command.add_arguments(parser := ArgumentParser())
    adapt_command.run(parser.parse_args(map(str, arguments)))


def test_classify_runs_what_adapt_trained_without_torch_or_scikit_learn(tmp_path):
    lot.write_files(tmp_path, lot.labelled_files(4) | {"layout.json": json.dumps(lot.layout())})
    layout, model = ("--layout", tmp_path / "layout.json"), tmp_path / "sift.pwm"
    given = *layout, "--labels", tmp_path / "labels.csv", "--out", model, *tmp_path.glob("*.jpg")
    adapt("--method", "sift-svm", *given)
    with pytest.raises(BadInput, match="cannot be fine-tuned"):
        adapt("--model", model, *given)

    (frame := tmp_path / "new.jpeg").write_bytes(lot.frame(seed=50))
    command = sys.executable, "-X", "importtime", MANAGE[1], "classify", *layout, "--model", model
    result = subprocess.run([*command, frame], capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not modules & {"torch", "sklearn", "django"}
    states = [slot["state"] for slot in json.loads(result.stdout)["slots"]]
    assert sum(map(str.__eq__, states, lot.states().values(), strict=False)) >= 10


def test_a_study_goes_on_where_it_stopped(tmp_path):
    path, measured = tmp_path / "study.jsonl", []

    def cells():
        measured.append(1)
        return {"Error": score(Confusion(45, 4, 50, 1)), "_kept": 1}

    Ledger(path).measure("Errors", "first", cells)
    resumed = Ledger(path)
    for name in ("first", "second"):
        resumed.measure("Errors", name, cells)
    assert len(measured) == 2
    assert (
        "| second | 5.0% (2.2 to 11.2) of 100, F1 0.952 |\n" in (tmp_path / "study.md").read_text()
    )
