"""Skips tests whose browser, server or data is missing, except where all must run."""

import os
import shutil
from pathlib import Path

import pytest


def need(thing, reason):
    if thing:
        return thing
    if os.environ.get("PARKWEB_TEST_SKIP_NOTHING"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names, also_in=()):
    path = os.pathsep.join([*map(str, also_in), os.environ.get("PATH", "")])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return need(found, f"needs {names[0]} on the PATH")


def real_data(name):
    folder = os.environ.get("PARKWEB_TEST_DATA")
    path = Path(folder, name) if folder else None
    return need(path and path.exists() and path, f"needs the {name} data set in PARKWEB_TEST_DATA")
