"""What a process works out once for each viewpoint, rather than for each of its frames."""

from collections.abc import Callable, Hashable
from functools import lru_cache

# Cameras take turns, so a process that serves more than this would never find one remembered.
_KEPT = 8192


class Remembered[Value]:
    """Keeps only each key's latest version, so that memory does not grow as views change."""

    def __init__(self) -> None:
        self._holder: Callable[[Hashable], list[tuple[object, Value]]]
        self._holder = lru_cache(_KEPT)(lambda key: [])

    def get(self, key: Hashable, version: object, build: Callable[[], Value]) -> Value:
        holder = self._holder(key)
        for held, value in holder[:]:
            if held == version:
                return value
        holder[:] = [(version, value := build())]
        return value
