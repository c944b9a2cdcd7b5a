"""The running processes, in Redis. Without Django, so that a container's health check is light."""

import os
import socket
from typing import Any

from redis import Redis

LIFETIME_S = 20
_NAMES = "parkweb:processes"


def name_prefix(role: str) -> str:
    return f"{role}@{socket.gethostname()}:"


def own_name(role: str) -> str:
    return f"{name_prefix(role)}{os.getpid()}"


def publish(redis: Redis, name: str, report: bytes) -> None:
    redis.set(f"{_NAMES}:{name}", report, ex=LIFETIME_S)
    redis.sadd(_NAMES, name)


def withdraw(redis: Redis, name: str) -> None:
    redis.delete(f"{_NAMES}:{name}")


def running(redis: Any) -> dict[str, bytes]:
    """Each one's latest report, by its name."""
    names = sorted(name.decode() for name in redis.smembers(_NAMES))
    found = dict(zip(names, redis.mget([f"{_NAMES}:{name}" for name in names]), strict=True))
    if gone := [name for name, report in found.items() if report is None]:
        redis.srem(_NAMES, *gone)
    return {name: report for name, report in found.items() if report is not None}
