"""Says how to get an optional part of Parkweb, in a command that fits this installation."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

from occupancy.vision.errors import BadInput

ROOT = Path(__file__).parents[1]
_MODULES = {
    "train": ("torch", "torchvision", "timm", "sklearn", "safetensors", "tqdm"),
    "s3": ("storages", "boto3"),
    "dev": ("pytest", "pytest_django", "xdist"),
}


def is_checkout() -> bool:
    return (ROOT / "tests" / "conftest.py").exists() and (ROOT / "run").exists()


def require_extra(extra: str, needed_by: str) -> None:
    """It imports none of the extra's modules."""
    if not all(map(find_spec, _MODULES[extra])):
        command = shlex.join([*_installer(), *_requirements(extra)])
        raise BadInput(f"{needed_by} needs Parkweb's [{extra}] extra. Install it with: {command}")


def _installer() -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    return ["uv", "pip", "install", "--python", sys.executable]


def _requirements(extra: str) -> list[str]:
    if is_checkout():
        return ["--editable", f"{ROOT}[{extra}]"]
    # Not parkweb[extra]: Parkweb is on no index, and the wheel that it came from may be gone.
    marked = (line.partition("; extra == ") for line in requires("parkweb") or ())
    return [requirement for requirement, _, name in marked if name.strip("'\"") == extra]
