"""Embedded mode: the scheduler and a worker for each queue, as threads of the server's process."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from channels.layers import InMemoryChannelLayer
from django.conf import settings
from kombu.transport import memory

from parkweb.workers import working


class ThreadSafeChannelLayer(InMemoryChannelLayer):  # type: ignore[misc]
    """Delivers on the server's event loop, which would sleep through another thread's send."""

    _server_loop: asyncio.AbstractEventLoop | None = None

    async def group_add(self, group: str, channel: str) -> None:
        self._server_loop = asyncio.get_running_loop()
        await super().group_add(group, channel)

    def publish(self, group: str, message: dict[str, Any]) -> None:
        if (loop := self._server_loop) and group in self.groups and not loop.is_closed():
            asyncio.run_coroutine_threadsafe(self.group_send(group, message), loop)


class _WaitingChannel(memory.Channel):
    def _get_many(self, queues: list[str], timeout: float | None = None) -> None:
        (queue,) = queues
        self.connection._deliver(self.queues[queue].get(timeout=timeout), queue)


class WaitingTransport(memory.Transport):
    """Celery's in-memory broker, whose workers wait on their one queue instead of polling it."""

    Channel = _WaitingChannel


@contextmanager
def background_work() -> Iterator[None]:
    from occupancy.pipeline.scheduling import run_scheduler  # Needs Django to be set up.

    stop = threading.Event()
    scheduler = threading.Thread(target=run_scheduler, args=(stop,), name="scheduler", daemon=True)
    with working(settings.QUEUE_THREADS):
        scheduler.start()
        try:
            yield
        finally:
            stop.set()
    scheduler.join(timeout=5)
