"""Fills an empty installation from a backup. The rows arrive together or not at all."""

import os
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from occupancy.vision.errors import BadInput
from parkweb import environment, schema, startup
from parkweb.backups import files, tables
from parkweb.backups.archive import SECRET_KEY, Manifest, checked, table_entry
from parkweb.monitoring import heartbeats

# Whatever people make belongs to an account or to a lot.
_SIGNS_OF_USE = {"auth_user": "accounts", "occupancy_lot": "lots"}
_ODD_VALUE = (ValueError, TypeError, AttributeError, OverflowError, RecursionError)


def restore_backup(path: Path) -> Manifest:
    with checked(path) as (archive, manifest), startup.own_data_folder():
        by_table = _models_of(manifest)
        secret_key = archive.read(SECRET_KEY).decode(errors="replace")
        if not secret_key.strip() or "\ufffd" in secret_key:
            raise BadInput("the backup's secret key is damaged")
        _check_key(secret_key, path)
        startup.check_services()
        with schema.locked():
            _refuse_if_in_use()
            wanted = files.files_to_restore(archive, manifest.files)

            files.restore_files(archive, wanted)
            if not os.environ.get("PARKWEB_SECRET_KEY"):
                environment.keep_secret_key(settings.DATA_DIR, secret_key)
            settings.SECRET_KEY = secret_key
            if settings.EMBEDDED:
                startup.note_key_in_use()
            cache.clear()
            _rebuild_schema(manifest.migrations)
            _load_rows(archive, manifest, by_table)
            call_command("migrate", verbosity=0, interactive=False)
    return manifest


def _models_of(manifest: Manifest) -> dict[str, tables.Model]:
    by_table = tables.models_at(manifest.migrations)
    expected = {name: sorted(tables.fields_of(model)) for name, model in by_table.items()}
    found = {name: sorted(table.columns) for name, table in manifest.tables.items()}
    if odd := [name for name in expected | found if expected.get(name) != found.get(name)]:
        raise BadInput(f"the backup's table {odd[0]} is not what its migrations make")
    return by_table


def _check_key(secret_key: str, path: Path) -> None:
    if secret_key == settings.SECRET_KEY:
        return
    if os.environ.get("PARKWEB_SECRET_KEY"):
        raise BadInput(
            "PARKWEB_SECRET_KEY is not the key that the backup's passwords are encrypted with; "
            f"set it to what `unzip -p {path} {SECRET_KEY}` prints"
        )
    if not settings.EMBEDDED and (settings.DATA_DIR / "parkweb.sqlite3").exists():
        raise BadInput(f"{settings.DATA_DIR} holds another installation's key; use an empty folder")


def _refuse_if_in_use() -> None:
    present = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table, what in _SIGNS_OF_USE.items():
            if table in present:
                cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
                if cursor.fetchone():
                    raise BadInput(f"the database already has {what}; restore into an empty one")
    schema.refuse_newer(schema.applied(), "the database")
    if not settings.EMBEDDED and (running := heartbeats.reports()):
        raise BadInput(f"stop the {running[0].role} process on {running[0].host} first")


def _rebuild_schema(migrations: list[schema.Migration]) -> None:
    """The backup's rows fit the schema of its own day."""
    if (applied := schema.applied()) == set(migrations):
        return
    if applied:
        with connection.schema_editor() as editor:
            for table in (*tables.models_at(applied), MigrationRecorder.Migration._meta.db_table):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    executor = MigrationExecutor(connection)
    # Naming an earlier migration of an app as a target would undo its later ones.
    executor.migrate(list(dict(sorted(migrations, key=_depth)).items()))


def _depth(migration: schema.Migration) -> int:
    return len(schema.loader().graph.forwards_plan(migration))


def _load_rows(archive: ZipFile, manifest: Manifest, by_table: dict[str, tables.Model]) -> None:
    step = "the rows"
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            for name in by_table:  # Migrating leaves a few rows, which the backup has too.
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(name)}")
            for name, table in manifest.tables.items():
                step = f"the table {name}"
                with archive.open(table_entry(name)) as source:
                    if tables.load(by_table[name], table, source) != table.rows:
                        raise ValueError(f"it should have {table.rows} rows")
            step = "the rows"
    except (DatabaseError, ValidationError, *_ODD_VALUE) as error:
        reason = str(error).partition("\n")[0]
        raise BadInput(f"cannot restore {step}, so the database is still empty: {reason}") from None
