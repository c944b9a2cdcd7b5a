"""Times the public API and its sockets on loopback. It needs `wrk`."""

import base64
import os
import random
import re
import selectors
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import orjson

from benchmarks.common import Stopwatch, print_table
from benchmarks.many_lots import LATITUDES, LONGITUDES, SLOTS
from tests.support import lot
from tests.support.processes import eventually
from tests.support.site import running_site

Rows = Iterator[tuple[str, str]]

_AVAILABILITY = "/api/v1/lots/north/availability/"
_LOTS, _SOCKETS, _ROUNDS, _CONNECTIONS = 5000, 500, 20, 32
_FRAMES = (*lot.SOME, "A2"), lot.SOME
_MS = {"us": 0.001, "ms": 1, "s": 1000}


def spread(ms: list[float]) -> str:
    return f"{np.median(ms):,.1f} ms median, {np.percentile(ms, 95):,.1f} p95, {max(ms):,.1f} worst"


def processor_s(site: Any) -> float:
    fields = Path(f"/proc/{site.server.popen.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def load(site: Any, path: str, seconds: int, *options: str) -> tuple[float, str]:
    """Requests a second, and the whole result in words."""
    command = ["wrk", "-t1", f"-c{_CONNECTIONS}", f"-d{seconds}s", "--latency", *options]
    before = processor_s(site)
    report = subprocess.check_output([*command, site.url + path], text=True)
    assert "Non-2xx" not in report, report
    (rate,) = map(float, re.findall(r"Requests/sec:\s+([\d.]+)", report))
    (p99,) = (float(n) * _MS[unit] for n, unit in re.findall(r"99%\s+([\d.]+)(\w+)", report))
    cores = (processor_s(site) - before) / seconds
    return rate, f"{rate:,.0f} requests/s, p99 {p99:,.1f} ms, on {cores:.2f} cores"


class Client:
    """Thinner than httpx, which would add a millisecond to each figure."""

    def __init__(self, site: Any) -> None:
        self._connection = HTTPConnection(urlsplit(site.url).netloc)

    def get(self, path: str) -> bytes:
        self._connection.request("GET", path)
        response = self._connection.getresponse()
        assert response.status == 200, response.read()
        return response.read()


def freshness(site: Any, push: Any) -> Rows:
    client, stopwatch, rng = Client(site), Stopwatch(), random.Random(0)
    for number in range(_ROUNDS):
        occupied = _FRAMES[number % 2]
        frame = lot.frame(occupied)
        time.sleep(rng.uniform(0, 0.05))
        client.get(_AVAILABILITY)
        with stopwatch:
            push(frame)
            while orjson.loads(client.get(_AVAILABILITY))["occupied"] != len(occupied):
                time.sleep(0.001)
    yield "Pushed frame to cached availability", spread(stopwatch.ms)


def open_socket(site: Any, *, is_narrow: bool = False) -> socket.socket:
    """Bare, so that one thread can time hundreds. A narrow one's buffers fill quickly."""
    address, connection = urlsplit(site.url), socket.socket()
    if is_narrow:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 256)
    connection.settimeout(30)
    connection.connect((address.hostname, address.port))
    key = base64.b64encode(os.urandom(16)).decode()
    connection.sendall(
        f"GET /ws/lots/north/ HTTP/1.1\r\nHost: {address.netloc}\r\nUpgrade: websocket\r\n"
        f"Connection: Upgrade\r\nSec-WebSocket-Key: {key}\r\n"
        "Sec-WebSocket-Version: 13\r\n\r\n".encode()
    )
    received = b""
    while not (b"snapshot" in received and received.endswith(b"]}")):
        received += connection.recv(1 << 16)
    return connection


def stall_a_client(site: Any) -> socket.socket:
    """It reads nothing while it is sent 400 kB of snapshots, several times what buffers hold."""
    stalled, layout = open_socket(site, is_narrow=True), lot.layout()
    (viewpoint,) = site.call("GET", "lots/north/viewpoints")["results"]
    path = f"lots/north/viewpoints/{viewpoint['key']}/layout"
    unseen = [layout["slots"][0] | {"id": f"{n:040}"} for n in range(300)]
    for _ in range(20):
        site.call("PUT", path, {"slots": layout["slots"] + unseen})
    site.call("PUT", path, layout)
    return stalled


def fan_out(site: Any, push: Any, case: str) -> Rows:
    whole_way, first_to_last = [], []
    with ExitStack() as opened, selectors.DefaultSelector() as selector:
        for _ in range(_SOCKETS):
            selector.register(opened.enter_context(open_socket(site)), selectors.EVENT_READ)
        for number in range(_ROUNDS):
            frame, arrivals = lot.frame(_FRAMES[number % 2]), list[float]()
            started = time.perf_counter()
            push(frame)
            while len(arrivals) < _SOCKETS:
                ready = selector.select(30)
                assert ready, "an update did not arrive"
                for key, _ in ready:
                    if b'"update"' in os.read(key.fd, 1 << 16):
                        arrivals.append(time.perf_counter())
            whole_way.append(1000 * (arrivals[-1] - started))
            first_to_last.append(1000 * (arrivals[-1] - arrivals[0]))
    yield f"Pushed frame to the last of {_SOCKETS} sockets{case}", spread(whole_way)
    yield f"First socket to last{case}", spread(first_to_last)


def among_many_lots(site: Any, seconds: int) -> Rows:
    client, rng = Client(site), random.Random(0)
    with (cold := Stopwatch()):
        client.get("/api/v1/availability/")
    yield f"{_LOTS:,} lots of {SLOTS} slots: all availability, first call", f"{cold.ms[0]:,.0f} ms"
    before = processor_s(site)
    time.sleep(2)
    yield "The server's own work meanwhile", f"{(processor_s(site) - before) / 2:.2f} cores"
    for name, path, rounds in (
        ("All availability", "availability/?", 3),
        ("ParkAPI", "feeds/parkapi/?", 3),
        ("Nearest 100 within 5 km", "lots/?", 60),
        ("Nearest 20 within 5 km with a free EV slot", "lots/?kind=ev&page_size=20&", 60),
        ("Nearest 20 of all", "lots/?radius_m=100000&page_size=20&", 20),
        ("Nearest 20 of all with a free EV slot", "lots/?radius_m=100000&kind=ev&page_size=20&", 3),
    ):
        stopwatch = Stopwatch()
        for _ in range(rounds):  # A new place each time, so that none is cached.
            near = f"{rng.uniform(*LATITUDES):.5f},{rng.uniform(*LONGITUDES):.5f}"
            with stopwatch:
                client.get(f"/api/v1/{path}near={near}")
        yield name, spread(stopwatch.ms)
    script = site.folder / "any_lot.lua"
    path = '"/api/v1/lots/many-" .. math.random(0, 299) .. "/availability/"'
    script.write_text(f'request = function() return wrk.format("GET", {path}) end')
    for number in range(300):
        client.get(f"/api/v1/lots/many-{number}/availability/")
    yield "Availability of 300 lots at random", load(site, "", seconds, "-s", str(script))[1]


@contextmanager
def site_with_a_lot(mode: str, **environment: str) -> Iterator[tuple[Any, Any]]:
    """The site, and a function that pushes a frame."""
    # High enough never to refuse, so that each request is still counted.
    environment["PARKWEB_PUBLIC_RATE_LIMIT"] = "100000000"
    with TemporaryDirectory() as folder, running_site(Path(folder), mode, **environment) as site:
        push = site.add_lot("north", is_public=True)
        push(lot.frame())
        eventually(lambda: site.http.get(_AVAILABILITY).json()["free"])
        yield site, push


def timings(mode: str, seconds: int) -> Rows:
    with site_with_a_lot(mode, PARKWEB_PUBLIC_CACHE_MB="0") as (site, _):
        baseline, result = load(site, _AVAILABILITY, seconds)
    yield "Baseline: availability, uncached", result
    with site_with_a_lot(mode) as (site, push):
        rate, result = load(site, _AVAILABILITY, seconds)
        yield "Availability", f"{result}: {rate / baseline:.0f} times the baseline"
        yield from freshness(site, push)
        yield from fan_out(site, push, "")
        with stall_a_client(site):
            yield from fan_out(site, push, ", with a stalled client")
        site.server.stop()
        fill = [sys.executable, "-m", "benchmarks.many_lots", str(_LOTS)]
        subprocess.run(fill, env=os.environ | site.environment, check=True)
        site.start_server()
        yield from among_many_lots(site, seconds)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=("embedded", "production"), default="production")
    parser.add_argument("--seconds", type=int, default=4, help="of each run of wrk")
    options = parser.parse_args()
    with redirect_stdout(None):
        rows = list(timings(options.mode, options.seconds))
    print_table(("What", options.mode.title()), rows)


if __name__ == "__main__":
    main()
