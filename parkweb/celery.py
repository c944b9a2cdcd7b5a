"""The Celery application."""

import os

from celery import Celery, signals
from django.db import close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "parkweb.settings")


def new_app() -> Celery:
    # Celery's own Django support would reconnect to the database for every task.
    made = Celery("parkweb", fixups=(), set_as_current=False)
    made.config_from_object("django.conf:settings", namespace="CELERY")
    return made


app = new_app()
app.autodiscover_tasks(["occupancy", "occupancy.notices", "training"])
# Every thread finds the application through this; Celery's "current" one is per thread.
app.set_default()
# As before each request: a broken or old database connection is replaced, and a good one kept.
signals.task_prerun.connect(lambda **_: close_old_connections(), weak=False)
