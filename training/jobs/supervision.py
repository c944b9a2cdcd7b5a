"""The worker's part: claims a job, starts its process, and keeps its heartbeat."""

import logging
import os
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from celery.signals import worker_shutting_down
from django.db import connection
from django.utils import timezone

from training.jobs.child import DATABASE_LOST
from training.jobs.dispatch import JOB_TYPES, announce
from training.models import Job, Status

logger = logging.getLogger(__name__)

_HEARTBEAT_S = 0.5
_PACKAGES_ROOT = Path(__file__).parents[2]
# One of each kind at a time: more would only compete for the cores and threads that frames need.
_turns = {kind: threading.Lock() for kind in JOB_TYPES}
_shutting_down = threading.Event()
worker_shutting_down.connect(lambda **_: _shutting_down.set(), weak=False)


def supervise_job(kind: str, key: int) -> None:
    if _shutting_down.is_set() or not _turns[kind].acquire(timeout=_HEARTBEAT_S * 2):
        return
    try:
        jobs, claim = JOB_TYPES[kind].objects.filter(pk=key), secrets.token_hex(16)
        if jobs.filter(status=Status.QUEUED).update(
            status=Status.RUNNING, claim=claim, touched_at=timezone.now()
        ):
            _run_in_child(jobs.get(claim=claim))
    finally:
        _turns[kind].release()


def _run_in_child(job: Job) -> None:
    search_path = os.pathsep.join(filter(None, (str(_PACKAGES_ROOT), os.environ.get("PYTHONPATH"))))
    # The child ends when its input closes, so it never outlives this process. Its own session
    # keeps Ctrl-C from reaching it before the job is handed back.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "training.jobs.child", job.kind, str(job.pk), job.claim],
        stdin=subprocess.PIPE,
        env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ, "PYTHONPATH": search_path},
        start_new_session=True,
    ) as child:
        while child.poll() is None and not _shutting_down.is_set():
            if not _keep_claim(job):
                break
            with suppress(subprocess.TimeoutExpired):
                child.wait(_HEARTBEAT_S)
    if _shutting_down.is_set():
        job.while_claimed().update(status=Status.QUEUED, progress={})
    elif child.returncode == DATABASE_LOST:
        return  # Without a heartbeat it is taken back, as from a lost worker, and not for ever.
    else:
        error = f"Its process ended with status {child.returncode}. It may have run out of memory."
        job.while_claimed().update(status=Status.FAILED, error=error)
    announce(job)


def _keep_claim(job: Job) -> bool:
    """False once it is another's. An outage of the database or of Redis ends no job."""
    try:
        if not job.while_claimed().update(touched_at=timezone.now()):
            return False
        announce(job)
    except Exception as error:
        logger.warning("The heartbeat of the %s failed: %s", job, error)
        connection.close()
    return True
