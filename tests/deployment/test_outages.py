import subprocess
import sys

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from redis import RedisError

from occupancy.vision.errors import BadInput
from parkweb import schema
from training.jobs import supervision
from training.jobs.child import DATABASE_LOST
from training.models import Status, TrainingRun


@pytest.mark.parametrize("start", [schema.migrate, schema.wait_until_migrated])
def test_no_process_starts_on_a_newer_releases_database(db, start):
    MigrationRecorder(connection).record_applied("occupancy", "9999_later")
    with pytest.raises(BadInput, match=r"newer release, with migration occupancy\.9999_later"):
        start()


@pytest.mark.django_db(transaction=True)
def test_a_job_is_not_failed_by_an_outage_of_redis_or_the_database(installed, monkeypatch):
    run, popen = TrainingRun.objects.create(lot=installed.lot), subprocess.Popen
    child = [sys.executable, "-c", f"import sys, time; time.sleep(0.2); sys.exit({DATABASE_LOST})"]

    def announce(job):
        raise RedisError("down")

    monkeypatch.setattr(supervision, "announce", announce)
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: popen(child, **options))
    supervision.supervise_job(run.kind, run.pk)
    run.refresh_from_db()
    assert (run.status, run.error) == (Status.RUNNING, "")  # Until the scheduler takes it back.
