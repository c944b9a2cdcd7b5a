"""What the trainers that run as `python -m` share."""

import argparse
import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from occupancy.vision.errors import BadInput


def parser_of(module: str, description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"python -m training.learning.{module}",
        description=description,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )


def add_run_arguments(parser: argparse.ArgumentParser, work_dir: str, scenes: int) -> None:
    add = parser.add_argument
    add("--meshes", type=Path, help="car bodies for the rendered scenes, as a glTF scene")
    add("--scenes", type=int, default=scenes, help="rendered scenes to mix in")
    add("--work-dir", type=Path, default=Path(work_dir), help="for checkpoints")
    add("--seed", type=int, default=0, help="fixes every random choice")
    add("--from-scratch", action="store_true", help="download no ImageNet backbone")


def checkpoint_folder(work_dir: Path, data_and_settings: str) -> Path:
    """Checkpoints of a run with other data or settings must not be resumed."""
    return work_dir / hashlib.sha256(data_and_settings.encode()).hexdigest()[:12]


@contextmanager
def exiting_on_bad_input() -> Iterator[None]:
    try:
        yield
    except (BadInput, OSError) as error:
        sys.exit(f"error: {error}")
