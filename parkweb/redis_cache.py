"""Django's Redis cache, which would build a pool for each thread and a client for each call."""

from functools import cache
from typing import Any

from django.conf import settings
from django.core.cache.backends.redis import RedisCache, RedisCacheClient
from redis import ConnectionPool, Redis

# Each capture has a thread of its own, and redis-py refuses the 101st connection by default.
_MAX_CONNECTIONS = 5000


def new_pool() -> ConnectionPool:
    options: Any = settings.CACHES["default"]["OPTIONS"]
    return ConnectionPool.from_url(settings.REDIS_URL, max_connections=_MAX_CONNECTIONS, **options)


@cache
def shared_client() -> Redis:
    return Redis.from_pool(new_pool())


class _SharedClient(RedisCacheClient):
    def get_client(self, key: object = None, *, write: bool = False) -> Redis:
        return shared_client()


class SharedRedisCache(RedisCache):
    def __init__(self, server: str, params: dict[str, Any]) -> None:
        super().__init__(server, params)
        self._class = _SharedClient
