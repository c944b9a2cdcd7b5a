"""Queues waiting jobs, and takes back those whose worker has died."""

import math
from datetime import datetime

from celery import current_app
from django.db import transaction
from django.utils import timezone

from occupancy.live import messages
from occupancy.models import Role
from training.models import UNFINISHED, Job, LabelImport, Status, TrainingRun

JOB_TYPES: dict[str, type[Job]] = {
    job_type.kind: job_type for job_type in (LabelImport, TrainingRun)
}
HEARTBEAT_TIMEOUT_S = 20
_REQUEUE_S = 3
_MAX_WORKERS_LOST = 2


def start(job: Job) -> None:
    """Spares a waiting job the scheduler's next round, which still catches it if this fails."""
    transaction.on_commit(lambda: _dispatch(job, timezone.now()), robust=True)


def dispatch_jobs(now: datetime) -> None:
    for job_type in JOB_TYPES.values():
        unfinished = job_type.objects.filter(status__in=UNFINISHED)
        for job in unfinished.defer("report", "progress").order_by("pk"):
            _dispatch(job, now)


def _dispatch(job: Job, now: datetime) -> None:
    idle_s = (now - job.touched_at).total_seconds() if job.touched_at else math.inf
    unchanged = type(job).objects.filter(pk=job.pk, status=job.status, touched_at=job.touched_at)
    if job.status == Status.QUEUED:
        # Queued again until a worker claims it, so a lost task loses no job.
        if idle_s > _REQUEUE_S and unchanged.update(touched_at=now):
            task = "training.supervise", (job.kind, job.pk)
            current_app.send_task(*task, expires=_REQUEUE_S, retry=False)
    elif idle_s > HEARTBEAT_TIMEOUT_S and unchanged.update(**_after_loss(job)):
        announce(job)


def _after_loss(job: Job) -> dict[str, object]:
    lost = job.workers_lost + 1
    if lost < _MAX_WORKERS_LOST:
        return {"status": Status.QUEUED, "workers_lost": lost, "progress": {}}
    error = f"Its worker stopped {lost} times. Check the server's memory, then try again."
    return {"status": Status.FAILED, "workers_lost": lost, "error": error}


def announce(job: Job) -> None:
    """Tells the lot's admins how the job stands now."""
    if current := type(job).objects.filter(pk=job.pk).values("status", "progress").first():
        message = {"type": "job", "kind": job.kind, "key": job.pk, **current}
        messages.send_to_members(job.lot_id, message, Role.ADMIN)
