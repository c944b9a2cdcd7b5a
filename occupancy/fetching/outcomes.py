"""What an attempt to get a frame ends with."""

from enum import StrEnum
from typing import NamedTuple

_LONGEST_PAUSE_S = 60


class Capture(NamedTuple):
    data: bytes
    cursor: str = ""
    """Handed back at the next capture."""


class Step(StrEnum):
    NAME = "name"
    CONNECTION = "connection"
    SIGN_IN = "sign-in"
    PATH = "path"
    DECODING = "decoding"


class CaptureFailed(OSError):
    """Any member of the lot may read the message, so it holds no address and no library's text."""

    def __init__(self, step: Step, message: str) -> None:
        super().__init__(message)
        self.step = step


def pause_after(failures: int) -> float:
    """Seconds to leave a failing camera alone: many lock an account that keeps trying."""
    return min(2 ** min(failures - 1, 10), _LONGEST_PAUSE_S)


def refusal(status: int, has_credentials: bool) -> CaptureFailed:
    """For an error status, which means the same in HTTP and RTSP."""
    if status in (401, 403) and has_credentials:
        return CaptureFailed(Step.SIGN_IN, "the camera refused the user name or password")
    if status in (401, 403):
        return CaptureFailed(Step.SIGN_IN, "the camera needs a user name and password")
    if status >= 500:
        return CaptureFailed(Step.PATH, f"the camera is busy or has an error of its own ({status})")
    return CaptureFailed(Step.PATH, f"the camera has no picture at this path ({status})")
