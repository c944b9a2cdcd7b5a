"""`test`: runs pytest on a checkout's tests, away from any real data."""

import json
import os
import re
import shlex
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from importlib.metadata import distribution
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from occupancy.extras import ROOT, is_checkout, require_extra
from occupancy.vision.errors import BadInput

_SETTING = re.compile(r"PARKWEB_(?!TEST_)|(DATABASE|REDIS)_URL$")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("pytest_arguments", nargs="*")


def run(options: Namespace) -> int:
    if not is_checkout():
        raise BadInput(f"the tests are not installed with Parkweb. {_where_the_tests_are()}")
    require_extra("dev", needed_by="testing")
    with TemporaryDirectory(prefix="parkweb-test-") as folder:
        # Without the settings of any real installation, such as its bucket or mail server.
        environment = {
            name: value for name, value in os.environ.items() if not _SETTING.match(name)
        } | {"PARKWEB_DATA_DIR": folder}
        command = [sys.executable, "-m", "pytest", *options.pytest_arguments]
        return subprocess.call(command, cwd=ROOT, env=environment)


def _where_the_tests_are() -> str:
    """The installer has noted what it installed from."""
    origin = json.loads(distribution("parkweb").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        return f"Run: git clone {shlex.quote(origin['url'])} parkweb && parkweb/run test"
    if "dir_info" in origin:
        return f"Run: {shlex.quote(unquote(urlsplit(origin['url']).path))}/run test"
    return "In a clone of its repository, or its unpacked source archive, run: ./run test"
