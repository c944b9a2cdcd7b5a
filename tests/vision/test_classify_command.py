import json
import os
import re
import subprocess
import sys
import zipfile

import cv2
import pytest

from occupancy.vision.model_file import SHIPPED_MODEL
from tests.support import lot
from tests.support.processes import MANAGE, run_command


@pytest.fixture
def folder(tmp_path):
    files = {
        "layout.json": json.dumps(lot.layout()),
        "a.jpg": lot.frame(),
        "black.jpg": lot.black_frame(),
    }
    return lot.write_files(tmp_path, files)


def test_it_prints_a_line_a_frame_and_draws_them(folder):
    frames = folder / "a.jpg", folder / "black.jpg"
    result = run_command(
        "classify", "--layout", folder / "layout.json", "--draw", folder / "out", *frames
    )
    seen, black = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, result.stderr) == (0, "")
    assert seen["frame"] == str(frames[0])
    assert {slot["id"]: slot["state"] for slot in seen["slots"]} == lot.states()
    assert black["slots"][0] == {"id": "A1", "state": "unknown", "p_occupied": None}
    assert cv2.norm(cv2.imread(str(folder / "out/a.slots.jpg")), cv2.imread(str(frames[0]))) > 5000


def test_a_bad_frame_fails_the_run_but_not_the_other_frames(folder):
    (folder / "cut.jpg").write_bytes(lot.frame()[:9000])
    frames = (folder / name for name in ("cut.jpg", "gone.jpg", "a.jpg"))
    result = run_command("classify", "--layout", folder / "layout.json", *frames)
    assert result.returncode == 1
    assert len(result.stdout.splitlines()) == 1
    assert result.stderr.splitlines() == [
        f"error: {folder}/cut.jpg: the image is corrupt or cut short",
        f"error: {folder}/gone.jpg: No such file or directory",
    ]


def test_it_imports_neither_torch_nor_django_and_writes_no_data_or_telemetry(folder, monkeypatch):
    # ONNX Runtime keeps quiet where it finds any of these, and else stores a device identifier.
    for name in [name for name in os.environ if re.match("ORT_|CI$|GITHUB_ACTIONS", name)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(folder / "data"))
    monkeypatch.setenv("PARKWEB_DATA_DIR", str(folder / "data"))
    command = [
        sys.executable,
        "-X",
        "importtime",
        MANAGE[1],
        "classify",
        "--layout",
        "layout.json",
        "a.jpg",
    ]
    imports = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "onnxruntime" in modules
    assert not modules & {"torch", "django", "celery"}
    assert not (folder / "data").exists()


def test_a_damaged_or_newer_model_is_refused_in_one_line(folder):
    data = SHIPPED_MODEL.read_bytes()
    (folder / "flipped.pwm").write_bytes(data[:50_000] + bytes(8) + data[50_008:])
    with zipfile.ZipFile(folder / "newer.pwm", "w") as archive:
        archive.writestr("manifest.json", '{"format_version": 2}')
    for name, cause in (
        ("flipped.pwm", "damaged"),
        ("newer.pwm", "upgrade Parkweb"),
        ("a.jpg", "not a Parkweb"),
    ):
        result = run_command(
            "classify",
            "--layout",
            folder / "layout.json",
            "--model",
            folder / name,
            folder / "a.jpg",
        )
        (line,) = result.stderr.splitlines()
        assert result.returncode == 1
        assert cause in line
