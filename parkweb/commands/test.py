"""`test`: runs pytest on a checkout's tests, away from any real data."""

import os
import re
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from occupancy.vision.errors import BadInput

_CHECKOUT = Path(__file__).parents[2]
_SETTING = re.compile(r"PARKWEB_(?!TEST_)|(DATABASE|REDIS)_URL$")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("pytest_arguments", nargs="*")


def run(options: Namespace) -> int:
    if not (_CHECKOUT / "tests" / "conftest.py").exists():
        raise BadInput("the tests are in the source checkout; run ./run test there")
    with TemporaryDirectory(prefix="parkweb-test-") as folder:
        # Without the settings of any real installation, such as its bucket or mail server.
        environment = {
            name: value for name, value in os.environ.items() if not _SETTING.match(name)
        } | {"PARKWEB_DATA_DIR": folder}
        command = [sys.executable, "-m", "pytest", *options.pytest_arguments]
        return subprocess.call(command, cwd=_CHECKOUT, env=environment)
