"""An overview as the status page shows it, with what is wrong in words."""

import shutil
from collections.abc import Iterator, Mapping
from datetime import datetime

from django.conf import settings
from django.http import HttpRequest
from pydantic import BaseModel, Field

from occupancy.metrics import Durations, Totals
from parkweb.monitoring.heartbeats import RECENT_S
from parkweb.monitoring.overview import Overview, Queue

_LOW_DISK_BYTES = 2**30
_LONG_LAG_S = 10


class ProcessStatus(BaseModel, from_attributes=True):
    name: str
    role: str
    host: str
    queues: list[str]
    started_at: datetime
    memory_bytes: float | None


class Timing(BaseModel):
    name: str
    count: int
    mean_s: float
    p95_within_s: float | None = Field(description="A bucket's bound; null when past them all.")


class SiteStatus(BaseModel):
    is_embedded: bool
    problems: list[str]
    services: dict[str, bool]
    processes: list[ProcessStatus]
    queues: list[Queue]
    cameras: dict[str, int]
    views: dict[str, int]
    frame_age_s: dict[str, float]
    recent_s: int = Field(description="How far back the stages, lags, events and errors reach.")
    stages: list[Timing]
    lags: list[Timing]
    events: dict[str, int]
    errors: dict[str, int]


def status_of(overview: Overview, request: HttpRequest) -> SiteStatus:
    recent = Totals()
    for process in overview.processes:
        recent.merge(process.recent)
    return SiteStatus(
        is_embedded=settings.EMBEDDED,
        problems=[*_outages(overview), *_strains(overview, recent), *_proxy_problems(request)],
        services=overview.services,
        processes=[ProcessStatus.model_validate(process) for process in overview.processes],
        queues=overview.queues,
        cameras=overview.cameras,
        views=overview.views,
        frame_age_s=overview.frame_age_s,
        recent_s=RECENT_S,
        stages=_timings(recent.stages),
        lags=_timings(recent.lags),
        events=dict(sorted((+recent.events).items())),
        errors=dict((+recent.errors).most_common()),
    )


def _timings(by_name: Mapping[str, Durations]) -> list[Timing]:
    return [
        Timing(name=name, count=d.count, mean_s=d.total_s / d.count, p95_within_s=d.bound_s(0.95))
        for name, d in sorted(by_name.items())
        if d.count
    ]


def _outages(overview: Overview) -> Iterator[str]:
    for service, answers in overview.services.items():
        if not answers:
            yield f"The {service} cannot be reached. The server's log has the cause."
    if settings.EMBEDDED or not overview.services["cache"]:
        return
    if not any(process.role == "scheduler" for process in overview.processes):
        yield "No scheduler is running, so nothing is captured or sent. Start parkweb scheduler."
    if idle := [queue.name for queue in overview.queues if not queue.workers]:
        yield f"Some queues have no worker. Start parkweb worker --queues {','.join(idle)}."
    if len({(process.key_digest, process.store_id) for process in overview.processes}) > 1:
        yield "The processes differ in their secret key or their files. Give all the same settings."


def _strains(overview: Overview, recent: Totals) -> Iterator[str]:
    for queue in overview.queues:
        lag = recent.lags[f"{queue.name}_lag"]
        if queue.waiting and lag.count and (mean_s := lag.total_s / lag.count) > _LONG_LAG_S:
            yield f"Tasks wait {mean_s:.0f} s in the {queue.name} queue. Add workers or cores."
    if stale := overview.views.get("stale"):
        yield f"Views without a fresh reading: {stale}. Their lots' Setup tabs say why."
    if (free := shutil.disk_usage(settings.DATA_DIR).free) < _LOW_DISK_BYTES:
        yield f"Only {free >> 20} MB are free on the data folder's disk."


def _proxy_problems(request: HttpRequest) -> Iterator[str]:
    """uvicorn takes the client's address from this header only when it trusts the sender."""
    sender, forwarded = request.META.get("REMOTE_ADDR", ""), request.headers.get("X-Forwarded-For")
    if forwarded and sender not in forwarded:
        yield (
            f"Requests come through a proxy at {sender}, so all visitors share one rate limit. "
            "Add that address to FORWARDED_ALLOW_IPS."
        )
