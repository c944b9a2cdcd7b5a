"""Each command: until it exits, or for those that stay, until it is of use."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import httpx

from benchmarks.common import cost_of_command
from benchmarks.everything import label_files
from benchmarks.everything.measuring import ROUNDS, Meter, Row, attempted
from benchmarks.everything.world import World
from tests.support.processes import Parkweb, free_port

TIMED = {
    *("classify", "find_slots", "adapt", "backup", "restore", "health"),
    *("serve", "demo", "relay", "worker", "scheduler"),
}
_DEMO = "/api/v1/lots/demo/availability/"
_LONGEST_START_S = 90
_EMBEDDED = {"DATABASE_URL": "", "REDIS_URL": ""}


def _finished(name: str, *arguments: object, grows: bool = True, **environment: str) -> Row:
    def run(row: Row) -> None:
        cost = cost_of_command(*arguments, **environment)
        row.ms, row.cpu_ms, row.peak_mb = 1000 * cost.seconds, 1000 * cost.cpu_s, cost.peak_mb

    return attempted(Row("command", name, grows), run)


def _started(row: Row, start: Callable[[], Any], is_ready: Callable[[Any], object]) -> Row:
    def run(row: Row) -> None:
        pids, deadline = list[int](), time.monotonic() + _LONGEST_START_S
        with ExitStack() as running, Meter(lambda: pids).measuring(row):
            pids.append((process := running.enter_context(start())).popen.pid)
            while not is_ready(process):
                assert process.popen.poll() is None, process.output
                assert time.monotonic() < deadline, process.output
                time.sleep(0.03)

    return attempted(row, run)


def _serving(
    world: World, name: str, command: str, path: str, is_ready: Callable[[Any], Any]
) -> Row:
    """In a data folder that the next call with this command finds as it was left."""
    port, folder = free_port(), world.site.folder / command
    folder.mkdir(exist_ok=True)

    def answers(process: Any) -> bool:
        url = f"http://127.0.0.1:{port}{path}"
        return "Ctrl-C" in process.output and is_ready(world.site.http.get(url))

    def start() -> Any:
        return Parkweb(folder, command, "--port", port, **_EMBEDDED)

    return _started(Row("command", name), start, answers)


def _relaying(world: World) -> Row:
    """Until a frame from each camera has arrived. Their surveys would only be waited for."""
    config, views = world.site.folder / "relay.toml", list(world.tokens)[: world.inputs.cameras]
    world.inputs.write(folder := world.site.folder / "relayed", world.inputs.frames(1))
    cameras = (f'[[cameras]]\ntoken = "{world.tokens[v]}"\nfolder = "{folder}"\n' for v in views)
    world.site.call("PATCH", "lots/main/parking-settings", {"finds_vehicles": False})
    config.touch(0o600)
    config.write_text(f'server = "{world.site.url}"\n{"".join(cameras)}')
    return _started(
        Row("command", "relay, a frame from each camera", grows=True),
        lambda: Parkweb(world.site.folder, "relay", config),
        lambda process: process.output.count(": sending") >= len(views),
    )


def commands(world: World) -> Iterator[Row]:
    site, size = world.site, world.inputs.size
    folder = Path(mkdtemp(dir=site.folder))
    frames = world.inputs.write(folder, world.inputs.frames(10 * size))
    classify = "classify", "--layout", folder / "layout.json"
    yield from (_finished("--help (baseline)", "--help", grows=False) for _ in range(ROUNDS))
    yield _finished("classify", *classify, *frames)
    yield _finished("classify --vehicles", *classify, "--vehicles", *frames[:size])
    yield _finished("find_slots", "find_slots", *frames[: 2 * size])
    yield _finished("health", "health", "web", "--port", httpx.URL(site.url).port, grows=False)
    yield _finished("backup", "backup", folder / "backup.zip")
    restore = "restore", folder / "backup.zip", "--data-dir", site.folder / "serve" / "data"
    if size == 1:  # These two are the same at any size.
        yield _serving(world, "demo, until slots are read", "demo", _DEMO, _has_cars)
        yield _serving(world, "serve, the first start", "serve", "/readyz", lambda a: a.is_success)
        (site.folder / "serve").rename(folder / "first")
    yield _finished("restore", *restore, grows=True, **_EMBEDDED)
    yield _serving(world, "serve, a later start", "serve", "/readyz", lambda a: a.is_success)
    for name, said in {"worker": "Working on", "scheduler": "Scheduling"}.items():
        if site.worker:
            yield _started(
                Row("command", f"{name}, its start"),
                lambda: Parkweb(site.folder, name),  # noqa: B023
                lambda process: said in process.output,  # noqa: B023
            )
    yield _relaying(world)
    world.meter.wait_until_idle(0.2)


def adapting(world: World) -> Iterator[Row]:
    """At the usual size alone. Retraining learns in the same way, and runs at every size."""
    if world.inputs.size > 1:
        return
    folder, frames = Path(mkdtemp(dir=world.site.folder)), world.inputs.frames(12)
    paths = world.inputs.write(folder, frames)
    (folder / "labels.csv").write_text(label_files.csv(frames))
    files = {"layout": "layout.json", "labels": "labels.csv", "out": "lot.pwm"}
    yield _finished("adapt", "adapt", *(f"--{k}={folder / v}" for k, v in files.items()), *paths)


def _has_cars(answer: httpx.Response) -> bool:
    return answer.json()["occupied"] > 0
