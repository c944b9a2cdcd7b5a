"""Celery's Redis broker, with bounded queues and on the same terms as the cache's connections."""

from typing import Any

from kombu.transport import redis
from kombu.utils.json import dumps
from redis import ConnectionPool

from parkweb.redis_cache import new_pool, shared_client

# Only a worker discards expired tasks, so a queue with none would fill Redis.
LONGEST_QUEUE = 50_000


class _Channel(redis.Channel):
    def _get_pool(self, asynchronous: bool = False) -> ConnectionPool:
        # Given a rediss:// address, Kombu itself would accept any certificate.
        return new_pool()

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        # Kombu would build a client for each task.
        if shared_client().lpush(queue, dumps(message)) > LONGEST_QUEUE:  # type: ignore[no-untyped-call]
            shared_client().ltrim(queue, 0, LONGEST_QUEUE - 1)


class Transport(redis.Transport):
    Channel = _Channel
