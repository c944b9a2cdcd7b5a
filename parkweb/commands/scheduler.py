"""`scheduler`: queues captures and jobs, and expires silent cameras."""

import signal
import threading
from argparse import ArgumentParser, Namespace

import parkweb.celery  # noqa: F401  The duties queue tasks.
from parkweb.commands.serving import require_production


def add_arguments(parser: ArgumentParser) -> None:
    """It has no options."""


def run(options: Namespace) -> int:
    require_production("scheduler")
    from occupancy.pipeline.scheduling import run_scheduler

    stop = threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stop.set())
    print("Scheduling.", flush=True)
    run_scheduler(stop)
    return 0
