"""What `serve` and `demo` share: the data folder, the listening socket and the server."""

import errno
import gc
import os
import socket
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import django
import uvicorn
from django.conf import settings
from django.urls import get_resolver

from occupancy.stopping import on_stop
from occupancy.vision.errors import BadInput
from parkweb import environment, schema, startup


def add_port_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=_port, default=8000, help="default: 8000; 0 picks a free one"
    )


def add_data_dir_argument(parser: ArgumentParser, below: str = "") -> None:
    default = environment.data_dir() / below
    parser.add_argument(
        "--data-dir",
        type=_folder,
        default=default,
        metavar="DIR",
        help=f"where the database and files are kept; default: {default}".replace("%", "%%"),
    )


def _folder(text: str) -> Path:
    if (path := Path(text).expanduser().resolve()).is_file():
        raise ArgumentTypeError(f"{text} is a file, not a folder")
    return path


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def listen(host: str, port: int) -> socket.socket:
    """Done first, so that a port in use fails before anything is changed."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise BadInput(f"cannot listen on {host}:{port}: {reason}; try another {option}") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def set_up(data_dir: Path) -> None:
    os.environ["PARKWEB_DATA_DIR"] = str(data_dir)
    django.setup()


@contextmanager
def migrated(data_dir: Path) -> Iterator[None]:
    """Sets Django up on `data_dir`. An embedded server has that folder to itself."""
    set_up(data_dir)
    with startup.own_data_folder():
        startup.check_services()
        schema.migrate()
        startup.join("web")
        yield


def require_production(command: str) -> None:
    """Returns once the database is migrated, with this process's heartbeat going."""
    if not any(environment.service_urls()):
        raise BadInput(
            f"{command} needs DATABASE_URL and REDIS_URL; without them, serve does all the work"
        )
    django.setup()
    startup.check_services()
    schema.wait_until_migrated()
    startup.join(command)


def serve(listener: socket.socket, announcement: list[str]) -> int:
    """Serves until Ctrl-C or SIGTERM."""
    import cv2

    from parkweb.asgi import application
    from parkweb.embedded import background_work

    cv2.setNumThreads(1)  # Frames already run side by side.
    get_resolver().reverse_dict  # noqa: B018  Or the first request would wait for every view's import.
    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=4096,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped; the workers must then stop in order.
    on_stop(lambda: setattr(server, "should_exit", True))
    with background_work() if settings.EMBEDDED else nullcontext():
        print(*announcement, f"Data: {settings.DATA_DIR}", "Ctrl-C stops it.", sep="\n", flush=True)
        gc.freeze()  # Or each full collection would walk all of Django, with requests waiting.
        server.run([listener])
    return 0
