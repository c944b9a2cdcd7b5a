"""The scheduler's part: queues waiting jobs, and takes back those whose worker has died."""

from datetime import datetime, timedelta

from celery import current_app

from occupancy.live import messages
from occupancy.models import Role
from training.models import Job, LabelImport, Status, TrainingRun
from training.models.jobs import UNFINISHED

JOB_TYPES: dict[str, type[Job]] = {
    job_type.kind: job_type for job_type in (LabelImport, TrainingRun)
}
HEARTBEAT_TIMEOUT_S = 20
_REQUEUE_S = 3
_MAX_WORKERS_LOST = 2


def dispatch_jobs(now: datetime) -> None:
    for job_type in JOB_TYPES.values():
        for job in (
            job_type.objects.filter(status__in=UNFINISHED)
            .defer("report", "progress")
            .order_by("pk")
        ):
            idle = now - job.touched_at if job.touched_at else timedelta.max
            unchanged = job_type.objects.filter(
                pk=job.pk, status=job.status, touched_at=job.touched_at
            )
            if job.status == Status.QUEUED:
                # Queued again until a worker claims it, so a lost task loses no job.
                if idle.total_seconds() > _REQUEUE_S and unchanged.update(touched_at=now):
                    current_app.send_task(
                        "training.supervise", (job.kind, job.pk), expires=_REQUEUE_S
                    )
            elif idle.total_seconds() > HEARTBEAT_TIMEOUT_S and unchanged.update(
                **_after_loss(job)
            ):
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
