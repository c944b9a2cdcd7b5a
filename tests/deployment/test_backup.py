import json
import shutil
import stat
import threading
import tracemalloc
import zipfile
from contextlib import closing
from datetime import timedelta

import psycopg2
import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import JSONField, Value
from django.test import override_settings

from occupancy.cameras.credentials import seal, unseal
from occupancy.editor.arranging import set_underlay
from occupancy.fetching.addresses import Credentials
from occupancy.models import Camera, Lot, Slot, StateChange
from occupancy.vision.errors import BadInput
from parkweb import schema, startup
from parkweb.backups import tables
from parkweb.backups.files import FileCopier
from parkweb.backups.restoring import restore_backup
from parkweb.backups.saving import save_backup
from tests.support import lot
from tests.support.processes import run_command

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def backup(installed, settings, tmp_path):
    """Where to save an installation that has rows and files of many kinds."""
    settings.DATA_DIR = tmp_path
    installed.show(lot.frame())
    set_underlay(installed.lot.first_level(), lot.frame())
    User.objects.create(username="Zoë %s")
    Camera.objects.update(
        sealed_credentials=seal(Credentials("viewer", "p#ss")),
        config={"text": 'é "\\u0000 %s', "numbers": [0.1 + 0.2, 2**62, None]},
    )
    Slot.objects.filter(name="A1").update(plan_outline=Value(None, JSONField()))
    return tmp_path / "backup.zip"


def everything(settings):
    files = {path: path.read_bytes() for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}
    return files, {
        model: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
    }


def wipe(settings):
    call_command("flush", interactive=False)
    shutil.rmtree(settings.MEDIA_ROOT, ignore_errors=True)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    change(manifest, entries)
    changed = path.with_name("changed.zip")
    changed.write_bytes(lot.zipped(entries | {"manifest.json": json.dumps(manifest)}))
    return changed


def test_an_embedded_install_moves_to_postgresql_and_s3_and_back_whole(
    backup, services, s3, settings, tmp_path
):
    deleted_key = Lot.objects.create(slug="gone").pk
    Lot.objects.filter(pk=deleted_key).delete()
    before, changed_at = everything(settings), StateChange.objects.earliest("at").at
    manifest = save_backup(backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    environment = services | {"PARKWEB_DATA_DIR": str(tmp_path / "host")}
    restored = run_command("restore", backup, **environment)
    assert restored.stdout.startswith("Restored"), restored.stderr
    assert sorted(s3.keys(services["PARKWEB_S3_BUCKET"])) == sorted(manifest.files)
    with closing(psycopg2.connect(services["DATABASE_URL"])) as database:
        cursor = database.cursor()
        cursor.execute("SELECT MIN(at), nextval('occupancy_lot_id_seq') FROM occupancy_statechange")
        assert cursor.fetchone() == (changed_at, deleted_key + 1)
    saved = run_command("backup", tmp_path / "again.zip", **environment)
    assert (saved.returncode, saved.stderr) == (0, "")

    wipe(settings)
    settings.SECRET_KEY = "a new installation's"
    restore_backup(tmp_path / "again.zip")
    assert everything(settings) == before
    assert (tmp_path / "secret_key").read_text() == settings.SECRET_KEY
    assert unseal(Camera.objects.get().sealed_credentials).password == "p#ss"
    assert Slot.objects.get(plan_outline__isnull=False).name == "A1"
    assert Lot.objects.create(slug="next").pk == deleted_key + 2


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(backup, installed, settings, monkeypatch):
    level, real_catch_up, real_dump = installed.lot.first_level(), FileCopier.catch_up, tables.dump
    at_that_moment = []

    def meanwhile(change):
        thread = threading.Thread(target=lambda: (change(), connection.close()))
        thread.start()
        thread.join()

    def catch_up(copier):
        entries = real_catch_up(copier)
        if not at_that_moment:
            meanwhile(lambda: set_underlay(level, lot.frame(("A1",))))
            at_that_moment.append(everything(settings))
        return entries

    def dump(model, target):
        if len(at_that_moment) == 1:
            meanwhile(lambda: at_that_moment.append(Lot.objects.all().update(name="Later")))
            meanwhile(lambda: set_underlay(level, lot.frame()))
        return real_dump(model, target)

    monkeypatch.setattr(FileCopier, "catch_up", catch_up)
    monkeypatch.setattr(tables, "dump", dump)
    assert save_backup(backup).missing_files == []
    assert Lot.objects.get().name == "Later"
    wipe(settings)
    restore_backup(backup)
    assert everything(settings) == at_that_moment[0]


def test_a_backup_of_an_earlier_release_is_migrated_as_it_is_restored(backup, settings):
    MigrationExecutor(connection).migrate([("occupancy", "0004_real_cameras")])
    try:
        save_backup(backup)
    finally:
        call_command("migrate", verbosity=0)
    wipe(settings)
    restore_backup(backup)
    assert schema.is_migrated()
    assert (Lot.objects.get().time_zone, StateChange.objects.count()) == ("UTC", len(lot.NAMES))


def test_memory_does_not_grow_with_the_rows(backup, installed):
    slot, peaks = installed.slot("A1"), []
    for rows in (4_000, 10_000):
        StateChange.objects.bulk_create(
            StateChange(slot=slot, at=installed.start + timedelta(seconds=n), state="free")
            for n in range(rows)
        )
        with backup.open("w+b") as file:
            tracemalloc.start()
            table = tables.dump(StateChange, file)
            connection.cursor().execute("DELETE FROM occupancy_statechange")
            file.seek(0)
            assert tables.load(StateChange, table, file) > rows
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_nothing_is_touched_by_a_restore_that_must_not_go_ahead(backup, settings, monkeypatch):
    manifest, before = save_backup(backup), everything(settings)

    def refused(cause, path=backup):
        with pytest.raises(BadInput, match=cause):
            restore_backup(path)

    def altered(data):
        (path := backup.with_name("altered.zip")).write_bytes(data)
        return path

    refused("already has accounts")
    with startup.own_data_folder():
        refused("another server is using")
    assert everything(settings) == before

    wipe(settings)
    empty, data = everything(settings), backup.read_bytes()
    refused("cut short", altered(data[:-100]))
    refused("damaged in files/", altered(data[:500] + bytes([data[500] ^ 1]) + data[501:]))
    refused("not a Parkweb backup", altered(lot.zipped({"a": "b"})))
    for cause, change in {
        "upgrade Parkweb": lambda m, _: m.update(format_version=2),
        "newer release": lambda m, _: m["migrations"].append(["occupancy", "9999_later"]),
        "unsafe path": lambda m, _: m["files"].update({"../x": "secret_key"}),
        "lacks tables/auth_user": lambda _, entries: entries.pop("tables/auth_user.jsonl"),
        "table auth_user is not": lambda m, _: m["tables"]["auth_user"]["columns"].pop(),
    }.items():
        refused(cause, rewritten(backup, change))
    with monkeypatch.context() as patch, override_settings(SECRET_KEY="another"):
        patch.setenv("PARKWEB_SECRET_KEY", "another")
        refused("PARKWEB_SECRET_KEY is not the key")
    assert everything(settings) == empty
    for key in ("lots/other", next(iter(manifest.files))):
        default_storage.save(key, ContentFile(b"another installation's"))
        refused(f"not the backup's, such as {key}")
        default_storage.delete(key)


def test_a_restore_that_failed_leaves_no_rows_and_can_be_run_again(backup, settings):
    manifest, before = save_backup(backup), everything(settings)
    wipe(settings)
    broken = rewritten(backup, lambda m, _: m["tables"]["occupancy_slot"].update(rows=1))
    with pytest.raises(BadInput, match="table occupancy_slot, so the database is still empty"):
        restore_backup(broken)
    assert not Lot.objects.exists()
    cut_short = settings.MEDIA_ROOT / next(iter(manifest.files))
    cut_short.write_bytes(cut_short.read_bytes()[:100])
    restore_backup(backup)
    assert everything(settings) == before


def test_backup_overwrites_nothing_and_tells_of_missing_files_and_a_wrong_key(
    backup, installed, settings
):
    default_storage.delete(key := installed.lot.first_level().underlay_key)
    assert save_backup(backup).missing_files == [key]
    with pytest.raises(BadInput, match="already exists"):
        save_backup(backup)
    startup.note_key_in_use()
    settings.SECRET_KEY = "not the server's"
    with pytest.raises(BadInput, match="another secret key"):
        save_backup(backup.with_name("second.zip"))
