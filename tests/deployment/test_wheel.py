"""The wheel, outside the checkout, in an environment of its declared dependencies and no more."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import Distribution, distribution
from pathlib import Path

import httpx
import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from tests.support import lot
from tests.support.processes import CHECKOUT, Process, eventually


def needed_by(package, extras, seen):
    for requirement in map(Requirement, package.requires or ()):
        marker, key = requirement.marker, (requirement.name, *requirement.extras)
        if key not in seen and (not marker or any(marker.evaluate({"extra": e}) for e in extras)):
            seen.add(key)
            yield (found := distribution(requirement.name))
            yield from needed_by(found, {"", *requirement.extras}, seen)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The dependencies are links to this environment's, which saves a minute and the network."""
    folder = tmp_path_factory.mktemp("installed")
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(folder), versions=["standard"])
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel], check=True)
    Path(wheel).unlink()
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    parkweb = Distribution.at(next(site.glob("parkweb-*.dist-info")))
    for package in (distribution("pip"), *needed_by(parkweb, {""}, set())):
        for top in {file.parts[0] for file in package.files}:
            if not (site / top).exists():
                (site / top).symlink_to(package.locate_file(top))
    assert not (site / "torch").exists()
    return folder / "bin"


@pytest.fixture
def parkweb(programs, tmp_path):
    lot.write_files(tmp_path, {"layout.json": json.dumps(lot.layout()), "a.jpg": lot.frame()})
    return lambda line: subprocess.run(
        [programs / "parkweb", *line.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )


def test_all_three_networks_are_included(parkweb):
    read = json.loads(parkweb("classify --vehicles --layout layout.json a.jpg").stdout)
    assert {slot["id"]: slot["state"] for slot in read["slots"]} == lot.states()
    assert len(read["vehicles"]) == len(lot.SOME)
    assert json.loads(parkweb("find_slots a.jpg").stdout)["slots"]


def test_what_is_missing_comes_with_the_command_that_gets_it(parkweb, programs):
    (line,) = parkweb("adapt --layout layout.json --out a.pwm a.jpg").stderr.splitlines()
    command = shlex.split(line.partition("[train] extra. Install it with: ")[2])
    assert command[:4] == [str(programs / "python"), "-m", "pip", "install"]
    names = {Requirement(word).name for word in command[4:]}
    assert names & {"torch", "timm", "parkweb", "pytest"} == {"torch", "timm"}
    assert "./run test" in parkweb("test").stderr


def test_the_demo_serves_a_working_lot_and_stops_cleanly(programs, tmp_path):
    command = [programs / "parkweb", "demo", "--port", 0]
    environment = {"PARKWEB_DATA_DIR": str(tmp_path / "data"), "PYTHONPATH": ""}
    with Process(command, tmp_path / "log", environment, cwd=tmp_path) as demo:
        url = demo.wait_for(r"(http://\S+)/lots/demo/")[1]
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
            path = "/api/v1/lots/demo/availability/"
            counts = eventually(lambda: (body := http.get(path).json())["unknown"] == 0 and body)
            assert min(counts["free"], counts["occupied"]) > 5
            pages = "".join(http.get(page).text for page in ("/accounts/login/", "/api/docs/"))
            files = {*re.findall(r'"(/static/[^"]+)"', pages), "/static/occupancy/app.js"}
            assert len(files) > 3
            assert {http.head(file).status_code for file in files} == {200}
        assert demo.stop() == 0
        assert len(demo.output.splitlines()) == 5
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["demo"]
