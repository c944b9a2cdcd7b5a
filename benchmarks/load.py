"""Holds a fleet of cameras on one machine, and says how late frames are and where the time goes."""

import asyncio
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import django
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.common import options_parser, print_table
from benchmarks.fleet import Fleet, Footage, Tally, install
from tests.support.processes import MANAGE, Process
from tests.support.site import running_site

_METRICS_TOKEN = "only-for-this-benchmark"
_VISION = "placing", "reading"
_HELD_P95_S = 1


class Step(NamedTuple):
    interval_s: float
    minutes: float


@dataclass
class Snapshot:
    at: float
    cpu_s: dict[str, float]
    memory_mb: dict[str, float]
    metrics: Counter[str] = field(default_factory=Counter)


@contextmanager
def _surveying(site: Any) -> Iterator[None]:
    """The vehicles' worker, with the small share of a busy processor that Compose gives it."""
    command, log = [*MANAGE, "worker", "--queues", "vehicles"], site.folder / "vehicles.log"
    with Process(command, log, site.environment, start_new_session=True) as worker:
        # Outside containers, Linux may share time out by session before it looks at niceness.
        if (session := Path(f"/proc/{worker.popen.pid}/autogroup")).exists():
            session.write_text("19")
        site.processes["worker for vehicles"] = worker
        yield


def _processes(site: Any) -> dict[str, list[psutil.Process]]:
    parents = {name: psutil.Process(each.popen.pid) for name, each in site.processes.items()}
    families = {name: [parent, *parent.children()] for name, parent in parents.items()}
    return families | {"the cameras and sockets": [psutil.Process()]}


def _snapshot(site: Any) -> Snapshot:
    snapshot = Snapshot(time.perf_counter(), {}, {})
    for name, family in _processes(site).items():
        # The first four times include those of children that have ended.
        snapshot.cpu_s[name] = sum(sum(process.cpu_times()[:4]) for process in family)
        snapshot.memory_mb[name] = sum(p.memory_full_info().pss for p in family) / 2**20
    page = site.http.get("/metrics", headers={"Authorization": f"Bearer {_METRICS_TOKEN}"})
    for metric in text_string_to_metric_families(page.raise_for_status().text):
        for sample in metric.samples:
            labels = (v for k, v in sample.labels.items() if k in ("stage", "lag", "event", "le"))
            snapshot.metrics[" ".join([sample.name.rpartition("_")[2], *labels])] += sample.value  # type: ignore[assignment]
    return snapshot


async def _run(site: Any, fleet: Fleet, steps: list[Step]) -> dict[Step, dict[str, str]]:
    """Stops after the first step that is not held."""
    lots = {sender.lot for sender in fleet.senders.values()}
    watchers = [asyncio.create_task(fleet.watch(lot)) for lot in lots]
    await asyncio.sleep(3)
    # A camera's first frame costs several times as much, so they join at half their later rate.
    interval_s, figures = steps[0].interval_s, {}
    await fleet.send(2 * interval_s, 2 * interval_s)
    await fleet.send(interval_s, 2 * interval_s)
    await fleet.drain(timeout_s=10)
    for step in steps:
        figures[step] = await _hold(site, fleet, step)
        if ended := [watcher for watcher in watchers if watcher.done()]:
            raise RuntimeError(f"{len(ended)} sockets were closed") from ended[0].exception()
        if np.percentile(fleet.tally.delays_s, 95) > _HELD_P95_S:
            break
    return figures


async def _hold(site: Any, fleet: Fleet, step: Step) -> dict[str, str]:
    snapshots = [await asyncio.to_thread(_snapshot, site)]
    sending = asyncio.create_task(fleet.send(step.interval_s, 60 * step.minutes))
    while not sending.done():
        await asyncio.wait([sending], timeout=30 * step.minutes + 0.5)
        snapshots.append(await asyncio.to_thread(_snapshot, site))
    lost = await fleet.drain(timeout_s=10)
    return dict(_figures(sending.result(), lost, snapshots))


def _figures(tally: Tally, lost: int, snapshots: list[Snapshot]) -> Iterator[tuple[str, str]]:
    first, last = snapshots[0], snapshots[-1]
    metrics = Counter({key: value - first.metrics[key] for key, value in last.metrics.items()})

    def mean_ms(name: str) -> float:
        return 1000 * metrics[f"sum {name}"] / max(metrics[f"count {name}"], 1)

    delays_ms = 1000 * np.array(tally.delays_s)
    yield "Frames sent; refused; never read", f"{tally.sent:,}; {tally.refused}; {lost}"
    yield "State changes a frame", f"{tally.state_changes / tally.sent:.2f}"
    percentiles = (f"{ms:,.0f}" for ms in np.percentile(delays_ms, (50, 95, 99)))
    yield "Frame to socket, ms: median; p95; p99", "; ".join(percentiles)
    vision_ms = sum(map(mean_ms, _VISION))
    yield "Its mean, ms: vision; the rest", f"{vision_ms:.1f}; {delays_ms.mean() - vision_ms:.1f}"
    for stage in ("placing", "inference_lag", "reading", "storing", "observing"):
        yield f"Mean ms: {stage}", f"{mean_ms(stage):.1f}"
    for name, seconds in last.cpu_s.items():
        yield (
            f"Processor ms a frame: {name}",
            f"{1000 * (seconds - first.cpu_s[name]) / tally.sent:.1f}",
        )
    done, asked = metrics["count vehicles_lag"], metrics["total surveys_asked"]
    yield "Surveys done; asked for", f"{done:,.0f}; {asked:,.0f}"
    yield "Their mean lag, s", f"{mean_ms('vehicles_lag') / 1000:.1f}"
    for name in list(last.memory_mb)[:-1]:
        readings = (f"{snapshot.memory_mb[name]:,.0f}" for snapshot in snapshots)
        yield f"MB at the start, middle and end: {name}", "; ".join(readings)


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--mode", choices=("embedded", "production"), default="production")
    parser.add_argument("--cameras", type=int, default=1000)
    parser.add_argument("--interval", type=float, default=30, help="seconds between frames")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--then", type=float, nargs="*", default=[], help="shorter intervals, for a minute each"
    )
    options = parser.parse_args()
    steps = [Step(options.interval, options.minutes), *(Step(each, 1) for each in options.then)]
    footage, workers = Footage(options.data), ["capture,inference,training,delivery"]
    with (
        TemporaryDirectory() as folder,
        redirect_stdout(sys.stderr),
        running_site(
            Path(folder), options.mode, workers, PARKWEB_METRICS_TOKEN=_METRICS_TOKEN
        ) as site,
        _surveying(site) if options.mode == "production" else nullcontext(),
    ):
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="parkweb.settings")
        django.setup()
        senders = install(footage, options.cameras, options.interval)
        fleet = Fleet(site.url, site.token, footage, senders)
        figures = asyncio.run(_run(site, fleet, steps))
    headings = [f"Every {step.interval_s:g} s for {step.minutes:g} min" for step in figures]
    rows = [(name, *(each[name] for each in figures.values())) for name in figures[steps[0]]]
    print_table((f"{options.cameras:,} cameras, {options.mode}", *headings), rows)


if __name__ == "__main__":
    main()
