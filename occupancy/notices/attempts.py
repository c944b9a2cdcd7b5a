"""What one attempt at a delivery ends with."""

from enum import Enum, auto
from typing import NamedTuple

DEADLINE_S = 15.0
"""For a whole attempt, from looking the name up to the last byte."""
_LONGEST_TEXT = 300


class Verdict(Enum):
    DELIVERED = auto()
    TROUBLED = auto()
    """The outlet is at fault, so it gets a pause and the delivery another attempt."""
    DEFERRED = auto()
    """Only this delivery must wait."""
    REFUSED = auto()
    """This delivery will never be taken."""
    GONE = auto()
    """The outlet wants no more."""


class Outcome(NamedTuple):
    verdict: Verdict
    text: str
    wait_s: float = 0
    """How long the receiver asked to be left alone."""


def one_line(text: str) -> str:
    """Others' text, fit for a header, a list or the log."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:_LONGEST_TEXT]
