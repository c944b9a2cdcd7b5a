"""The database's schema: whether it fits this release, and who may change it when."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from zlib import crc32

from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from occupancy.vision.errors import BadInput

Migration = tuple[str, str]
_POLL_S = 0.5


@contextmanager
def locked(name: str = "schema", shared: bool = False) -> Iterator[None]:
    """A lock across hosts, which ends with its process. An embedded server locks its folder."""
    if connection.vendor != "postgresql":
        yield
        return
    key, mode = crc32(f"parkweb {name}".encode()), "_shared" if shared else ""

    def call(function: str) -> bool:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}{mode}(%s)", [key])
            return bool(cursor.fetchone()[0])

    # A blocking wait would hold a snapshot, which an index being built must itself wait for.
    while not call("pg_try_advisory_lock"):
        time.sleep(_POLL_S)
    try:
        yield
    finally:
        with suppress(Error):  # A lost or closed connection has released it already.
            if connection.connection:
                call("pg_advisory_unlock")


@cache
def loader() -> MigrationLoader:
    return MigrationLoader(None)


def applied() -> set[Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def is_migrated() -> bool:
    return loader().graph.nodes.keys() <= applied()


def refuse_newer(migrations: Iterable[Migration], what: str) -> None:
    if unknown := set(migrations) - loader().graph.nodes.keys():
        raise BadInput(
            f"{what} is from a newer release, with migration {'.'.join(min(unknown))}; "
            "upgrade Parkweb"
        )


def migrate() -> None:
    """Any number of processes may call this at once."""
    refuse_newer(applied(), "the database")
    if not is_migrated():
        print("Migrating the database.", file=sys.stderr, flush=True)
        with locked():
            call_command("migrate", verbosity=0, interactive=False)


def wait_until_migrated() -> None:
    if not is_migrated():
        print("Waiting for migrate or serve to migrate the database.", file=sys.stderr, flush=True)
        while not is_migrated():
            time.sleep(_POLL_S)
    refuse_newer(applied(), "the database")
