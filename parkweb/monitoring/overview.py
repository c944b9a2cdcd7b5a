"""The whole installation at this moment. What needs a service that is down is left out."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.db.models import Count, Max

from occupancy.models import Camera, Viewpoint
from parkweb.celery import app
from parkweb.monitoring import heartbeats, probes
from training.jobs.dispatch import JOB_TYPES
from training.models.jobs import UNFINISHED

_FRAME_AGE_SHARES = {"median": 0.5, "p95": 0.95, "oldest": 1}


@dataclass(frozen=True)
class Queue:
    name: str
    waiting: int
    workers: int


@dataclass
class Overview:
    services: dict[str, bool]
    processes: list[heartbeats.Report]
    queues: list[Queue] = field(default_factory=list)
    cameras: dict[str, int] = field(default_factory=dict)
    views: dict[str, int] = field(default_factory=dict)
    frame_age_s: dict[str, float] = field(default_factory=dict)
    jobs: dict[tuple[str, str], int] = field(default_factory=dict)


def take_overview(now: datetime) -> Overview:
    services = probes.answering("database", "cache", "files")
    if services["cache"]:
        processes = heartbeats.reports()
        overview = Overview(services, processes, _queues(processes))
    else:
        overview = Overview(services, heartbeats.own_reports())
    if services["database"]:
        overview.cameras, overview.jobs = _cameras(), _jobs()
        overview.views, overview.frame_age_s = _views(now)
    return overview


def _queues(processes: list[heartbeats.Report]) -> list[Queue]:
    with app.pool.acquire(block=True) as broker:
        return [
            Queue(
                name,
                waiting=broker.default_channel.queue_declare(name).message_count,
                workers=sum(name in process.queues for process in processes),
            )
            for name in settings.QUEUE_THREADS
        ]


def _cameras() -> dict[str, int]:
    counts = dict.fromkeys(("working", "waiting", "faulty", "offline", "disabled"), 0)
    cameras = Camera.objects.annotate(read_at=Max("viewpoints__read_at"))
    rows = cameras.values_list("is_enabled", "is_offline", "fault", "read_at")
    for is_on, is_offline, fault, read_at in rows:
        sound = "working" if read_at else "waiting"
        state = "offline" if is_offline else "faulty" if fault else sound
        counts[state if is_on else "disabled"] += 1
    return counts


def _views(now: datetime) -> tuple[dict[str, int], dict[str, float]]:
    """Of enabled cameras: how many are fresh, and how old their last read frames are."""
    rows = Viewpoint.objects.filter(camera__is_enabled=True).values_list("read_at", "fresh_until")
    counts = Counter(fresh=0, stale=0, never_read=0)
    counts.update(
        "never_read" if not read_at else "fresh" if until and until > now else "stale"
        for read_at, until in rows
    )
    ages_s = sorted(max((now - read_at).total_seconds(), 0) for read_at, _ in rows if read_at)
    return dict(counts), {
        name: ages_s[round(share * (len(ages_s) - 1))]
        for name, share in _FRAME_AGE_SHARES.items()
        if ages_s
    }


def _jobs() -> dict[tuple[str, str], int]:
    counts = {(kind, status.value): 0 for kind in JOB_TYPES for status in UNFINISHED}
    for kind, job_type in JOB_TYPES.items():
        unfinished = job_type.objects.filter(status__in=UNFINISHED).order_by()
        for status, count in unfinished.values_list("status").annotate(Count("pk")):
            counts[kind, status] = count
    return counts
