"""What channels_redis leaves to its user: Redis ignores database numbers, and forgets messages."""

from typing import Any
from weakref import WeakSet

from redis.asyncio.connection import AbstractConnection, parse_url

from occupancy.live import hub

_connected_before: WeakSet[AbstractConnection] = WeakSet()


def layer_config(hosts: list[dict[str, Any]], prefix: str) -> dict[str, Any]:
    """Keeps apart the messages of installations that share a server, and notices lost links."""
    (host,) = hosts
    database = parse_url(host["address"]).get("db") or ""
    return {"hosts": [host | {"redis_connect_func": _connect}], "prefix": f"{prefix}{database}"}


async def _connect(connection: AbstractConnection) -> None:
    """redis-py subscribes again by itself, but tells nobody that messages were missed."""
    await connection.on_connect()
    if connection in _connected_before:
        hub.start_over()
    _connected_before.add(connection)
