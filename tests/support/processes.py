"""Real Parkweb, PostgreSQL and Redis processes on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import program

CHECKOUT = Path(__file__).parents[2]
MANAGE = [sys.executable, str(CHECKOUT / "manage.py")]


def eventually(check, timeout_s=30):
    """Returns `check`'s first true result."""
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not so after {timeout_s} s"
        time.sleep(0.1)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def run_command(*arguments, **environment):
    command = [*MANAGE, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, timeout=300
    )


class Process:
    def __init__(self, command, log, environment=None, **options):
        self.log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                stdout=file,
                stderr=file,
                env=os.environ | (environment or {}),
                **options,
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        print(self.output)

    @property
    def output(self):
        return self.log.read_text()

    def wait_for(self, pattern):
        def found():
            assert self.popen.poll() is None, self.output
            return re.search(pattern, self.output)

        return eventually(found, 60)

    def stop(self, how=signal.SIGINT):
        self.popen.send_signal(how)
        try:
            return self.popen.wait(20)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            raise


class Parkweb(Process):
    """Any of Parkweb's long-running commands, with its data under `folder`."""

    def __init__(self, folder, *arguments, **environment):
        log = Path(tempfile.mkstemp(".log", arguments[0], folder)[1])
        super().__init__(
            [*MANAGE, *arguments], log, {"PARKWEB_DATA_DIR": str(folder / "data"), **environment}
        )

    @property
    def url(self):
        self.wait_for("Ctrl-C")
        return self.wait_for(r"http://127\.0\.0\.1:\d+")[0]


@contextmanager
def postgresql():
    initdb = program(
        "initdb", also_in=sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    )
    # PostgreSQL refuses to run as root.
    as_user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="parkweb-postgresql-") as name:
        folder, port = Path(name), free_port()
        folder.chmod(0o777)
        create = [
            initdb,
            "-D",
            folder / "db",
            "-U",
            "parkweb",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(create, check=True, capture_output=True, cwd=folder, **as_user)
        serve = [
            Path(initdb).with_name("postgres"),
            "-D",
            folder / "db",
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            folder,
        ]
        with Process(serve, folder / "log", cwd=folder, **as_user) as server:
            server.wait_for("ready to accept connections")
            yield f"postgres://parkweb@127.0.0.1:{port}/postgres"


@contextmanager
def redis(folder):
    port = free_port()
    command = [
        program("redis-server", "valkey-server"),
        "--bind",
        "127.0.0.1",
        "--port",
        port,
        "--save",
        "",
    ]
    with Process(command, folder / "redis.log") as server:
        server.wait_for("Ready to accept connections")
        yield f"redis://127.0.0.1:{port}/0"
