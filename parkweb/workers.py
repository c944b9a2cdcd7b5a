"""Runs tasks on threads of this process, each of which is a Celery worker for one queue.

A thread takes a task only when it is free. So no queue holds up another, and no process hoards a
backlog that others could share. Threads suit the work: it releases the GIL, and CUDA does not
survive a fork.
"""

import gc
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from celery.signals import worker_shutting_down
from celery.worker import state

from parkweb.celery import app, new_app

_STARTING_S = 30
_FINISHING_S = 10
_SWITCH_S = 0.0001


@contextmanager
def working(threads: Mapping[str, int]) -> Iterator[None]:
    """`threads` are by queue. On leaving, tasks under way get a few seconds to finish."""
    app.loader.import_default_modules()
    if "vehicles" in threads and "inference" in threads:
        # A frame lets go of the GIL hundreds of times, and would wait 5 ms for a survey each time.
        sys.setswitchinterval(_SWITCH_S)
    started = threading.Semaphore(0)
    for queue, count in threads.items():
        # A worker asks its application which queue to take again each time that it reconnects.
        own_app = new_app()
        for number in range(count):
            worker = own_app.WorkController(
                queues=[queue],
                hostname=f"{queue}-{number}",
                pool_cls="solo",
                use_eventloop=False,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
                ready_callback=lambda consumer: started.release(),
            )
            threading.Thread(target=worker.start, name=queue, daemon=True).start()
            if not started.acquire(timeout=_STARTING_S):
                raise RuntimeError(f"the {queue} worker did not start")
    gc.freeze()  # Or each full collection would walk all of Django, with frames waiting.
    try:
        yield
    finally:
        state.should_stop = 0
        worker_shutting_down.send(sender=None)
        deadline = time.monotonic() + _FINISHING_S
        while state.active_requests and time.monotonic() < deadline:
            time.sleep(0.02)
