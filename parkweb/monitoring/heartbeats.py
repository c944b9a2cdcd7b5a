"""Each process's report on itself, which it renews every few seconds."""

import atexit
import logging
import pickle
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.utils import timezone
from prometheus_client import ProcessCollector
from redis import RedisError

from occupancy import metrics
from parkweb.monitoring import registry
from parkweb.redis_cache import shared_client

logger = logging.getLogger(__name__)

BEAT_S = 3
RECENT_S = 300

_own: Heartbeat | None = None


@dataclass(frozen=True)
class Report:
    name: str
    role: str
    host: str
    started_at: datetime
    key_digest: str
    store_id: str
    queues: list[str]
    memory_bytes: float | None
    cpu_s: float
    totals: metrics.Totals
    recent: metrics.Totals


class Heartbeat:
    def __init__(self, role: str, key_digest: str, store_id: str) -> None:
        self.name = registry.own_name(role)
        self._identity = role, socket.gethostname(), timezone.now(), key_digest, store_id
        self._earlier = deque([metrics.Totals()], maxlen=RECENT_S // BEAT_S)
        self._stopped = threading.Event()

    def start(self) -> None:
        global _own
        _own = self
        self._beat()
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        atexit.register(self._stop)

    def report(self) -> Report:
        recent = metrics.totals()
        recent.merge(self._earlier[0], -1)
        usage = {
            family.name: family.samples[0].value
            for family in ProcessCollector(registry=None).collect()
        }
        threads = {thread.name for thread in threading.enumerate()}
        return Report(
            self.name,
            *self._identity,
            # A worker's thread is named after its queue, and counts only while it lives.
            queues=[queue for queue in settings.QUEUE_THREADS if queue in threads],
            memory_bytes=usage.get("process_resident_memory_bytes"),
            cpu_s=time.process_time(),
            totals=metrics.totals(),
            recent=recent,
        )

    def _beat(self) -> None:
        if not settings.EMBEDDED:
            registry.publish(shared_client(), self.name, pickle.dumps(self.report()))

    def _keep_beating(self) -> None:
        while not self._stopped.wait(BEAT_S):
            self._earlier.append(metrics.totals())
            try:
                self._beat()
            except Exception as error:
                logger.warning("The heartbeat was not sent: %s", error)

    def _stop(self) -> None:
        self._stopped.set()
        if not settings.EMBEDDED:
            with suppress(RedisError):
                registry.withdraw(shared_client(), self.name)


def own_reports() -> list[Report]:
    return [_own.report()] if _own else []


def reports() -> list[Report]:
    """Of every running process. All come from Redis, so that every web process tells the same."""
    if settings.EMBEDDED:
        return own_reports()
    return [pickle.loads(report) for report in registry.running(shared_client()).values()]
