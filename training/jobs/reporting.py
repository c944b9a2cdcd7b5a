"""How a job's process writes back. It never publishes: an embedded broker is out of its reach."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from occupancy.models import Lot
from occupancy.pipeline.states import locked_lot
from training.models import Job, Status

_REPORT_EVERY_S = 0.3


class ClaimLost(Exception):
    """The job was cancelled or given to another worker, so nothing more may be written."""


class ProgressWriter:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._written_at = 0.0

    def __call__(self, stage: str, done: int = 0, total: int = 0, **details: Any) -> None:
        if done not in (0, total) and time.monotonic() - self._written_at < _REPORT_EVERY_S:
            return
        self._written_at = time.monotonic()
        self._job.progress |= {"stage": stage, "done": done, "total": total, **details}
        if not self._job.while_claimed().update(progress=self._job.progress):
            raise ClaimLost


@contextmanager
def finishing(job: Job) -> Iterator[Lot]:
    """What is stored within commits together with the job's end and its report, or not at all."""
    with locked_lot(job.lot_id) as lot:
        yield lot
        if not job.while_claimed().update(status=Status.DONE, report=job.report):
            raise ClaimLost
