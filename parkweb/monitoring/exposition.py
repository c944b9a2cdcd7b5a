"""An overview as Prometheus metrics. Counters are by process, so a restart resets only its own."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from occupancy.metrics import BOUNDS_S, Durations
from parkweb.monitoring.overview import Overview

_BOUNDS = [*(str(float(bound)) for bound in BOUNDS_S), "+Inf"]


class OverviewCollector(Collector):
    def __init__(self, overview: Overview) -> None:
        self._overview = overview

    def collect(self) -> Iterable[Metric]:
        return [*self._installation(), *self._processes()]

    def _installation(self) -> Iterator[Metric]:
        whole = self._overview
        yield _gauge("service_up", "Whether it answers this web process", "service", whole.services)
        yield _gauge("cameras", "Cameras", "state", whole.cameras)
        yield _gauge("views", "Enabled cameras' viewpoints", "state", whole.views)
        yield _gauge(
            "frame_age_seconds", "Since views' last read frames", "statistic", whole.frame_age_s
        )
        yield _gauge("jobs", "Unfinished imports and training runs", "kind status", whole.jobs)
        depths = {queue.name: queue.waiting for queue in whole.queues}
        yield _gauge("queue_depth", "Tasks not yet begun", "queue", depths)
        workers = {queue.name: queue.workers for queue in whole.queues}
        yield _gauge("queue_workers", "Processes that work on it", "queue", workers)

    def _processes(self) -> Iterator[Metric]:
        reports = self._overview.processes

        def by_process(kind: str) -> dict[tuple[str, str], Any]:
            return {
                (report.name, name): value
                for report in reports
                for name, value in getattr(report.totals, kind).items()
            }

        starts = {(r.name, r.role, r.host): r.started_at.timestamp() for r in reports}
        yield _gauge("process_start_time_seconds", "When it started", "process role host", starts)
        memory = {r.name: r.memory_bytes for r in reports if r.memory_bytes}
        yield _gauge("process_memory_bytes", "Resident memory", "process", memory)
        cpu_s = {report.name: report.cpu_s for report in reports}
        yield _counter("process_cpu_seconds", "Processor time", "process", cpu_s)
        yield _counter("events", "What has happened", "process event", by_process("events"))
        yield _counter("errors", "Errors logged", "process source", by_process("errors"))
        yield _histogram("stage_seconds", "Time in a stage", "process stage", by_process("stages"))
        yield _histogram("lag_seconds", "Time spent waiting", "process lag", by_process("lags"))


def _gauge(name: str, about: str, labels: str, values: Mapping[Any, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"parkweb_{name}", about, labels=labels.split()), values)


def _counter(name: str, about: str, labels: str, values: Mapping[Any, float]) -> Metric:
    return _filled(CounterMetricFamily(f"parkweb_{name}", about, labels=labels.split()), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[Any, float]) -> Metric:
    for key, value in values.items():
        family.add_metric(key if isinstance(key, tuple) else [key], float(value))
    return family


def _histogram(name: str, about: str, labels: str, values: Mapping[Any, Durations]) -> Metric:
    family = HistogramMetricFamily(f"parkweb_{name}", about, labels=labels.split())
    for key, durations in values.items():
        buckets = list(zip(_BOUNDS, accumulate(durations.buckets), strict=True))
        family.add_metric(key, buckets, durations.total_s)
    return family
