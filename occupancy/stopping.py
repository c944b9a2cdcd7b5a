"""Lets a long-running command end in order."""

import signal
import threading
from collections.abc import Callable


def on_stop(action: Callable[[], object]) -> None:
    """`action` takes the place of what Ctrl-C and SIGTERM would do."""
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: action())


def stop_event() -> threading.Event:
    stop = threading.Event()
    on_stop(stop.set)
    return stop
