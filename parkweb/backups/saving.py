"""Takes a backup of a running site."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import DatabaseError, models
from django.utils import timezone

from occupancy.vision.errors import BadInput
from parkweb import schema, startup
from parkweb.backups import tables
from parkweb.backups.archive import FORMAT_VERSION, MANIFEST, SECRET_KEY, Manifest, table_entry
from parkweb.backups.files import FileCopier


def save_backup(path: Path) -> Manifest:
    if path.exists():
        raise BadInput(f"{path} already exists; choose another name")
    if not path.parent.is_dir():
        raise BadInput(f"there is no folder {path.parent}")
    if path.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise BadInput(f"a backup cannot be kept among the files in {settings.MEDIA_ROOT}")
    startup.check_services()
    try:
        with schema.locked(shared=True):
            if not (migrations := schema.applied()):
                raise BadInput(f"there is no installation to back up in {startup.database_name()}")
            schema.refuse_newer(migrations, "the database")
            startup.check_same_settings("backup")
            with (
                _appearing_whole(path) as file,
                ZipFile(file, "w", ZIP_DEFLATED, True, 1) as zipped,
            ):
                return _write(zipped)
    except DatabaseError as error:
        raise BadInput(f"cannot read the database: {str(error).splitlines()[0]}") from None


@contextmanager
def _appearing_whole(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read a temporary file, from the first byte on."""
    file = NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False)  # noqa: SIM115
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).rename(path)
    finally:
        Path(file.name).unlink(missing_ok=True)


def _write(archive: ZipFile) -> Manifest:
    # A file is written before its row and deleted after it. So the snapshot's rows need those
    # stored just before it or just after, and a first round makes those two rounds quick.
    copier = FileCopier(archive)
    copier.catch_up()
    files = copier.catch_up()
    with tables.snapshot():
        migrations, taken_at = sorted(schema.applied()), timezone.now()
        files |= copier.catch_up()
        by_table, dumped = tables.models_at(migrations), {}
        for name, model in by_table.items():
            with archive.open(table_entry(name), "w", force_zip64=True) as entry:
                dumped[name] = tables.dump(model, entry)
        missing = sorted({key for key in _named_files(by_table.values()) if key not in files})
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        taken_at=taken_at,
        migrations=migrations,
        tables=dumped,
        files=files,
        missing_files=missing,
    )
    archive.writestr(SECRET_KEY, settings.SECRET_KEY)
    archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


def _named_files(all_models: Iterable[tables.Model]) -> Iterator[str]:
    for model in all_models:
        for field in tables.fields_of(model).values():
            if isinstance(field, models.CharField) and field.name.endswith("_key"):
                naming = model._base_manager.filter(**{f"{field.name}__startswith": "lots/"})
                yield from naming.order_by().values_list(field.name, flat=True).iterator()
