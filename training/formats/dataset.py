"""The one dataset type that every label format is read into and written from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from occupancy.vision.arrays import Outline
from occupancy.vision.errors import BadInput

MAX_PROBLEMS = 500_000
CONDITIONS = (
    "sunny",
    "overcast",
    "rain",
    "winter",
    "fog",
    "glare",
    "night",
    "infrared",
    "car_occlusion",
    "tree_occlusion",
    "distortion",
)


@dataclass(frozen=True)
class SlotLabel:
    occupied: bool | None
    """None where the file outlines a slot without saying what is in it."""
    outline: Outline | None
    """None where the file only names the slot."""
    slot: str = ""
    where: str = ""
    """Its place in the files, for messages."""


@dataclass
class LabelledFrame:
    name: str
    read: Callable[[], bytes]
    labels: list[SlotLabel] = field(default_factory=list)
    camera: str = ""
    taken_at: datetime | None = None
    """By the camera's clock, in its own time zone."""
    conditions: tuple[str, ...] = ()
    split: str = ""
    is_crop: bool = False
    """The picture shows one slot and nothing around it."""

    @property
    def known(self) -> list[tuple[Outline, bool]]:
        """The labels that can be trained and scored on as they stand."""
        return [
            (label.outline, label.occupied)
            for label in self.labels
            if label.outline is not None and label.occupied is not None
        ]


@dataclass(frozen=True)
class Problem:
    where: str
    message: str

    def __post_init__(self) -> None:
        """Both quote the files, and PostgreSQL stores no NUL."""
        for name in ("where", "message"):
            object.__setattr__(self, name, getattr(self, name)[:500].replace("\0", "\ufffd"))

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


@dataclass
class Dataset:
    format: str
    frames: list[LabelledFrame] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    by_name: dict[str, LabelledFrame] = field(default_factory=dict, repr=False)
    """Rows and files that label one picture share its frame, so that their disputes are seen."""

    @contextmanager
    def row(self, where: str) -> Iterator[str]:
        """Reads one row or file; a fault in it is listed and costs no other row."""
        try:
            yield where
        except KeyError as error:
            self.problems.append(Problem(where, f"{error} is missing"))
        except ValueError as error:
            self.problems.append(Problem(where, str(error).replace(f"{where} ", "the file ", 1)))
        except TypeError, IndexError, AttributeError, ArithmeticError, RecursionError:
            self.problems.append(Problem(where, f"this is not laid out as {self.format} expects"))
        if len(self.problems) > MAX_PROBLEMS:
            raise BadInput(f"more than {MAX_PROBLEMS:,} rows are wrong, first {self.problems[0]}")
