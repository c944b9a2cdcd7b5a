"""`scheduler`: queues captures and jobs, and expires silent cameras."""

from argparse import ArgumentParser, Namespace

import parkweb.celery  # noqa: F401  The duties queue tasks.
from occupancy.stopping import stop_event
from parkweb.commands.serving import require_production


def add_arguments(parser: ArgumentParser) -> None:
    """It has no options."""


def run(options: Namespace) -> int:
    require_production("scheduler")
    from occupancy.pipeline.scheduling import run_scheduler

    stop = stop_event()
    print("Scheduling.", flush=True)
    run_scheduler(stop)
    return 0
