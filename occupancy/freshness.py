"""How long a frame counts as news, on the server and in the relay."""

from datetime import timedelta

_MISSED_FRAMES = 3
_GRACE_S = 10


def frame_lifetime(interval_s: float) -> timedelta:
    return timedelta(seconds=_MISSED_FRAMES * interval_s + _GRACE_S)
