"""Writes and reads any model's rows, a batch to a line, the same for SQLite and PostgreSQL."""

import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import IO, Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from parkweb import schema
from parkweb.backups.archive import Table

Model = type[models.Model]
# Rows of pictures or documents can be megabytes each.
_BATCH_ROWS, _BULKY_BATCH_ROWS = 2000, 20
_JSON_NUL = re.compile(r"(\\\\)|\\u0000")


def models_at(migrations: Iterable[schema.Migration]) -> dict[str, Model]:
    """By table: the models as they were after those migrations, whatever this release's are."""
    apps = schema.loader().project_state(list(migrations)).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


def fields_of(model: Model) -> dict[str, Any]:
    fields: Any = model._meta.local_concrete_fields
    return {field.column: field for field in fields if not field.generated}


@contextmanager
def snapshot() -> Iterator[None]:
    """Queries within all see one moment, and hold up no writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def dump(model: Model, target: IO[bytes]) -> Table:
    fields = fields_of(model)
    # JSON travels as its text, which keeps its null apart from SQL's.
    selected = [
        Cast(f.attname, models.TextField()) if isinstance(f, models.JSONField) else f.attname
        for f in fields.values()
    ]
    is_bulky = any(isinstance(f, models.JSONField | models.BinaryField) for f in fields.values())
    size = _BULKY_BATCH_ROWS if is_bulky else _BATCH_ROWS
    rows, count = model._base_manager.order_by().values_list(*selected).iterator(size), 0
    while batch := list(islice(rows, size)):
        target.write(json.dumps(batch, default=_as_text, separators=(",", ":")).encode() + b"\n")
        count += len(batch)
    return Table(columns=list(fields), rows=count, last_key=_last_key(model))


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def load(model: Model, table: Table, source: IO[bytes]) -> int:
    """In SQL, since the ORM would stamp new times on the rows. Returns how many there were."""
    fields = [fields_of(model)[column] for column in table.columns]
    readers, count = [_reader(field) for field in fields], 0
    quote = connection.ops.quote_name
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({','.join(map(quote, table.columns))})"
    row_marks = f"({','.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        for rows in map(json.loads, source):
            size = connection.ops.bulk_batch_size(fields, rows)
            for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                values = [
                    None if value is None else read(value)
                    for row in batch
                    for read, value in zip(readers, row, strict=True)
                ]
                cursor.execute(f"{insert} VALUES {','.join([row_marks] * len(batch))}", values)
            count += len(rows)
    _set_last_key(model, table.last_key)
    return count


def _reader(field: Any) -> Callable[[Any], Any]:
    database = connections[DEFAULT_DB_ALIAS]
    # SQLite stores the NUL character and PostgreSQL cannot.
    nul = "\ufffd" if database.vendor == "postgresql" else None
    if field.is_relation:
        return _reader(field.target_field)
    if isinstance(field, models.JSONField):
        return lambda text: _JSON_NUL.sub(lambda found: found[1] or nul or found[0], text)
    if isinstance(field, models.CharField | models.TextField):
        return lambda text: text.replace("\0", nul or "\0")
    if isinstance(field, models.IntegerField):
        return int
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _last_key(model: Model) -> int:
    if not (field := model._meta.auto_field):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))",
                [connection.ops.quote_name(model._meta.db_table), field.column],
            )
        else:
            cursor.execute(
                "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table]
            )
        given_out = cursor.fetchone()[0] or 0
    return max(given_out, model._base_manager.aggregate(last=models.Max("pk"))["last"] or 0)


def _set_last_key(model: Model, key: int) -> None:
    if not (key and (field := model._meta.auto_field)):
        return
    name = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)",
                [connection.ops.quote_name(name), field.column, key],
            )
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, key])
