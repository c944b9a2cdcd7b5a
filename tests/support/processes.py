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
LIGHT_TRAINING = {"PYTHONPATH": str(Path(__file__).with_name("light_training"))}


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
        command, capture_output=True, text=True, env=os.environ | environment, timeout=600
    )


class Process:
    def __init__(self, command, log, environment=None, **options):
        self.log, self._command = log, list(map(str, command))
        self._options = options | {"env": os.environ | (environment or {})}
        self.start()

    def start(self):
        """Also starts it again once it has been stopped, with an empty log."""
        with self.log.open("w") as file:
            self.popen = subprocess.Popen(self._command, stdout=file, stderr=file, **self._options)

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


class Service(Process):
    def __init__(self, url, ready, *arguments, **options):
        self.url, self._ready = url, ready
        super().__init__(*arguments, **options)

    def start(self):
        super().start()
        self.wait_for(self._ready)


@contextmanager
def postgresql_service():
    initdb = program(
        "initdb", also_in=sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    )
    # PostgreSQL refuses to run as root.
    as_user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="parkweb-postgresql-") as name:
        folder, port = Path(name), free_port()
        folder.chmod(0o777)
        data = "-D", folder / "db"
        create = [initdb, *data, "-U", "parkweb", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, cwd=folder, **as_user)
        postgres = Path(initdb).with_name("postgres")
        serve = [postgres, *data, "-h", "127.0.0.1", "-p", port, "-k", folder]
        url, ready = f"postgres://parkweb@127.0.0.1:{port}/postgres", "ready to accept connections"
        with Service(url, ready, serve, folder / "log", cwd=folder, **as_user) as server:
            yield server


def redis_service(folder, *options):
    port, server = free_port(), program("redis-server", "valkey-server")
    command = [server, "--bind", "127.0.0.1", "--port", port, "--save", "", *options]
    url = f"redis://127.0.0.1:{port}/0"
    return Service(url, "Ready to accept connections", command, folder / "redis.log")


@contextmanager
def postgresql():
    with postgresql_service() as service:
        yield service.url


@contextmanager
def redis(folder):
    with redis_service(folder) as service:
        yield service.url
