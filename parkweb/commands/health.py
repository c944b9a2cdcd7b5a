"""`health`: whether a process of this host is well. It runs often, so it stays light."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from occupancy.vision.errors import BadInput
from parkweb import environment

_TIMEOUT_S = 8


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("role", choices=("web", "worker", "scheduler"))
    parser.add_argument("--port", type=int, default=8000, help="the web server's; default: 8000")


def run(options: Namespace) -> int:
    if options.role == "web":
        _ask_server(options.port)
    else:
        _find_heartbeat(options.role)
    print("ok")
    return 0


def _ask_server(port: int) -> None:
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=_TIMEOUT_S)) as connection:
            connection.request("GET", "/readyz")
            if (response := connection.getresponse()).status != 200:
                raise BadInput(f"the server answered {response.status}: {response.read(200)!r}")
    except (OSError, HTTPException, OverflowError) as error:
        raise BadInput(f"no server answers on port {port}: {error}") from None


def _find_heartbeat(role: str) -> None:
    from redis import Redis, RedisError

    from parkweb.monitoring import registry

    if not (url := environment.service_urls()[1]):
        raise BadInput(f"there is no {role} without DATABASE_URL and REDIS_URL")
    try:
        names = registry.running(Redis.from_url(url, socket_timeout=_TIMEOUT_S))
    except (RedisError, ValueError) as error:
        raise BadInput(f"cannot reach REDIS_URL: {error}") from None
    if not any(name.startswith(registry.name_prefix(role)) for name in names):
        raise BadInput(f"no {role} on this host has reported for {registry.LIFETIME_S} s")
