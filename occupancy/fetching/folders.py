"""Frames that cameras upload to a folder."""

import errno
import heapq
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from occupancy.fetching.outcomes import Capture
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import FRAME_SUFFIXES, MAX_FRAME_BYTES, inspect_frame

# A damaged file that has not grown for this long is no longer being written.
_SETTLED = timedelta(seconds=10)
_MAX_UNFINISHED = 8


def frames_in(folder: Path) -> Iterator[str]:
    """Their paths, as text: a camera's folder may hold a year's, and Path objects are slow."""
    if not folder.is_dir():
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", str(folder))
    for parent, folders, names in os.walk(folder):
        # File servers keep thumbnails and deleted files in such folders.
        folders[:] = [name for name in folders if not name.startswith((".", "@eaDir", "#recycle"))]
        for name in names:
            if name.lower().endswith(FRAME_SUFFIXES) and not name.startswith("."):
                yield f"{parent}/{name}"


def read_frame_file(path: str) -> bytes:
    """Opening a pipe that has a frame's name would wait for ever."""
    if not Path(path).is_file():
        raise FileNotFoundError(errno.ENOENT, "it is not a file", path)
    with Path(path).open("rb") as file:
        return file.read(MAX_FRAME_BYTES + 1)


def newest_upload(folder: Path, cursor: str, now: datetime, lifetime: timedelta) -> Capture | None:
    """The newest file that is finished, unless it is older than `lifetime` or than the cursor."""
    taken_ns = int(text) if (text := cursor.partition(" ")[0]).isdecimal() else 0
    for arrived_ns, path in heapq.nlargest(_MAX_UNFINISHED, _arrivals(folder)):
        age_s, mark = now.timestamp() - arrived_ns / 1e9, f"{arrived_ns} {path}"
        # A cursor from the future means that the clock has been put back.
        is_passed = arrived_ns < taken_ns <= now.timestamp() * 1e9
        if mark == cursor or is_passed or age_s > lifetime.total_seconds():
            break
        with suppress(FileNotFoundError):
            data = read_frame_file(path)
            if age_s > _SETTLED.total_seconds() or _is_whole(data):
                return Capture(data, mark)
    return None


def _arrivals(folder: Path) -> Iterator[tuple[int, str]]:
    for path in frames_in(folder):
        # Cameras rename and delete their files at any moment.
        with suppress(FileNotFoundError):
            # ctime is when the file arrived here; a copy may keep the camera's own mtime.
            yield os.stat(path).st_ctime_ns, path  # noqa: PTH116


def _is_whole(data: bytes) -> bool:
    try:
        inspect_frame(data).decode(max_shrink=8, grey=True)
    except BadInput:
        return False
    return True
