"""Embedded mode: the scheduler and a worker for each queue, as threads of the server's process."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery.signals import worker_shutting_down
from channels.layers import InMemoryChannelLayer
from django.conf import settings

from parkweb.celery import app


class ThreadSafeChannelLayer(InMemoryChannelLayer):  # type: ignore[misc]
    """Delivers on the server's event loop, which would sleep through another thread's send."""

    _server_loop: asyncio.AbstractEventLoop | None = None

    async def group_add(self, group: str, channel: str) -> None:
        self._server_loop = asyncio.get_running_loop()
        await super().group_add(group, channel)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        if (loop := self._server_loop) and group in self.groups and not loop.is_closed():
            asyncio.run_coroutine_threadsafe(super().group_send(group, message), loop)


@contextmanager
def background_work() -> Iterator[None]:
    from occupancy.pipeline.scheduling import run_scheduler  # Needs Django to be set up.

    app.loader.import_default_modules()
    workers = [_start_worker(queue, threads) for queue, threads in settings.QUEUE_THREADS.items()]
    stop = threading.Event()
    scheduler = threading.Thread(target=run_scheduler, args=(stop,), name="scheduler", daemon=True)
    scheduler.start()
    try:
        yield
    finally:
        stop.set()
        worker_shutting_down.send(sender=None)
        scheduler.join(timeout=5)
        for worker in workers:
            worker.stop()


def _start_worker(queue: str, threads: int) -> Any:
    """One at a time: each worker selects its queue on the application that they share."""
    ready = threading.Event()
    worker = app.WorkController(
        queues=[queue],
        hostname=queue,
        pool_cls="threads",
        concurrency=threads,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        ready_callback=lambda consumer: ready.set(),
    )
    threading.Thread(target=worker.start, name=queue, daemon=True).start()
    if not ready.wait(30):
        raise RuntimeError(f"the {queue} worker did not start")
    return worker
