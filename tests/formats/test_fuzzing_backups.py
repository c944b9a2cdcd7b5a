"""A damaged backup is restored, or refused with its cause."""

import io
import json
import shutil
import zipfile
from functools import cache

import pytest
from django import conf
from django.db import transaction

from occupancy.vision.errors import BadInput
from parkweb.backups import restoring, tables
from parkweb.backups.saving import save_backup
from tests.deployment.test_backup import backup, rewritten, wipe  # noqa: F401
from tests.formats.mutations import damaged
from tests.formats.test_fuzzing import fuzz
from tests.support.lot import zipped

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def restore(backup, settings, monkeypatch):  # noqa: F811
    """Leaves the installation empty again. The schema is already current, and stays."""
    save_backup(backup)
    wipe(settings)
    models_at = cache(tables.models_at)
    monkeypatch.setattr(tables, "models_at", lambda migrations: models_at(tuple(migrations)))
    monkeypatch.setattr(restoring, "call_command", lambda *_, **__: None)
    monkeypatch.setattr(restoring, "_rebuild_schema", lambda migrations: None)

    def from_bytes(data):
        (path := backup.with_name("damaged.zip")).write_bytes(data)
        key = settings.SECRET_KEY
        try:
            with transaction.atomic():
                restoring.restore_backup(path)
                transaction.set_rollback(True)
        finally:
            conf.settings.SECRET_KEY = key  # The fixture would nest an override each time.
            shutil.rmtree(settings.MEDIA_ROOT, ignore_errors=True)

    return from_bytes


def damaged_inside(archive, rng):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        entries = {name: opened.read(name) for name in opened.namelist()}
    filled = [name for name in entries if entries[name] and not name.startswith("files/")]
    name = rng.choice([*filled, *["manifest.json"] * 4])
    return zipped(entries | {name: damaged(entries[name], rng)})


def with_cell(table, column, value):
    def change(manifest, entries):
        rows = json.loads(entries[f"tables/{table}.jsonl"])
        rows[0][manifest["tables"][table]["columns"].index(column)] = value
        entries[f"tables/{table}.jsonl"] = json.dumps(rows)

    return change


FOUND = [
    ("table occupancy_lot", with_cell("occupancy_lot", "name", 5)),
    ("table occupancy_lot", with_cell("occupancy_lot", "seq", 10**30)),
    ("table auth_user", lambda m, _: m["tables"]["auth_user"].update(last_key=2**63)),
    ("secret key is damaged", lambda _, entries: entries.update(secret_key=b"\xff")),
    ("secret key is damaged", lambda _, entries: entries.update(secret_key=b"")),
    ("unsafe path", lambda m, _: m["files"].update({"a\0": "secret_key"})),
]


def test_backups(restore, backup):  # noqa: F811
    for cause, change in FOUND:
        with pytest.raises(BadInput, match=cause):
            restore(rewritten(backup, change).read_bytes())
    fuzz(restore, backup.read_bytes(), 10)
    fuzz(restore, backup.read_bytes(), 25, damaged_inside)
