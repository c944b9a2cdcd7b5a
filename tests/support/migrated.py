"""Spares embedded sites their migrations: the first one's empty database is copied to the rest."""

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager

_NAME = "parkweb.sqlite3"
shared_folder = None
"""Set for a run of the tests. Benchmarks leave it, and migrate as a user does."""


@contextmanager
def sharing_migrations(data):
    """Around a server's first start on the folder `data`, before anybody has used it."""
    template = shared_folder and shared_folder / _NAME
    if template and template.exists() and not (data / _NAME).exists():
        data.mkdir(mode=0o700, exist_ok=True)
        shutil.copyfile(template, data / _NAME)
    is_first = template and not (data / _NAME).exists()
    yield
    if is_first:
        draft = template.with_suffix(f".{os.getpid()}")  # Other processes may be first too.
        with closing(sqlite3.connect(data / _NAME)) as own, closing(sqlite3.connect(draft)) as copy:
            own.backup(copy)
        draft.replace(template)
