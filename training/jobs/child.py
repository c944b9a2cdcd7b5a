"""A job's process: `python -m training.jobs.child KIND KEY CLAIM`."""

import logging
import os
import sys
import threading

import django
from django.db import InterfaceError, OperationalError
from django.utils.module_loading import import_string

from occupancy.vision.errors import BadInput, describe_os_error

logger = logging.getLogger(__name__)

DATABASE_LOST = 75  # The exit status for "try again later".


def _end_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(kind: str, key: str, claim: str) -> None:
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # Live frames come first.
    django.setup()
    from training.jobs.dispatch import JOB_TYPES
    from training.jobs.reporting import ClaimLost
    from training.models import Status

    if not (job := JOB_TYPES[kind].objects.filter(pk=int(key), claim=claim).first()):
        return
    try:
        import_string(job.performer)(job)
    except ClaimLost:
        pass
    except InterfaceError, OperationalError:
        raise
    except Exception as error:
        if not isinstance(error, BadInput):
            logger.exception("The %s failed", job)
        reason = (
            describe_os_error(error) if isinstance(error, OSError) else str(error) or repr(error)
        )
        job.while_claimed().update(status=Status.FAILED, error=reason)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (InterfaceError, OperationalError) as error:
        logger.warning("The job lost the database: %s", error)
        sys.exit(DATABASE_LOST)
