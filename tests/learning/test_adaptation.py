import json

import numpy as np
import pytest

from occupancy.vision.frames import inspect_frame
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader, state_of
from tests.support import lot
from tests.support.processes import run_command
from training.learning.self_labelling import smoothed


@pytest.fixture
def adapt(tmp_path):
    files = lot.labelled_files(8)
    lot.write_files(tmp_path, files | {"layout.json": json.dumps(lot.layout())})

    def run(rows):
        (tmp_path / "labels.csv").write_text("\n".join(rows))
        options = "--layout", tmp_path / "layout.json", "--labels", tmp_path / "labels.csv"
        return run_command(
            "adapt", *options, "--out", tmp_path / "lot.pwm", *tmp_path.glob("*.jpg")
        )

    run.rows = files["labels.csv"].decode().splitlines()
    return run


def test_labels_of_one_state_with_some_wrong_do_not_ruin_the_model(adapt, tmp_path, model):
    header, *rows = adapt.rows
    wrong = [row.replace("occupied", "free") for row in rows if "occupied" in row][:2]
    result = adapt([header, *(row for row in rows if "free" in row), *wrong])
    assert result.stdout == f"{tmp_path}/lot.pwm\n", result.stderr
    adapted = ModelFile.load(tmp_path / "lot.pwm")
    assert adapted.tensors["quick"] != model.tensors["quick"]
    assert adapted.manifest.metadata["adapted"]["model_labelled"] > 20
    reading = SlotReader(adapted).read(inspect_frame(lot.frame(seed=50)), lot.OUTLINES)
    assert list(map(state_of, reading.known())) == list(lot.states().values())


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("{frame},Z9,free", "no slot 'Z9'"),
        ("other.jpg,A1,free", "no image named 'other.jpg'"),
        ("{frame},a1,{opposite}", "contradicts"),
    ],
)
def test_a_bad_label_stops_it_before_training_and_names_the_row(adapt, tmp_path, row, cause):
    frame, _, state = adapt.rows[1].split(",")
    result = adapt([*adapt.rows[:2], row.format(frame=frame, opposite=state == "free")])
    (line,) = result.stderr.splitlines()
    assert "row 3" in line
    assert cause in line
    assert not (tmp_path / "lot.pwm").exists()


def test_a_misreading_is_outvoted_unless_the_slot_changed_abruptly():
    logits = np.array([3.0, 3.0, -2.0, 3.0, 3.0])
    assert (smoothed(logits, [9, 0.1, 0.1, 0.1, 0.1]) > 0.9).all()
    assert smoothed(logits, [9, 0.1, 1.5, 1.5, 0.1])[2] < 0.5
