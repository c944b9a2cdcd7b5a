"""A backup is a zip: this manifest, the secret key, `tables/NAME.jsonl`, and the files."""

import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from occupancy.vision.errors import BadInput, about, describe_invalid
from parkweb import schema

FORMAT_VERSION = 1
MANIFEST, SECRET_KEY = "manifest.json", "secret_key"
_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)


class Table(BaseModel):
    columns: list[str]
    rows: int
    last_key: int
    """The highest ever given out, so that a deleted row's key is not used again."""


class Manifest(BaseModel):
    format_version: int
    taken_at: datetime
    migrations: list[schema.Migration]
    tables: dict[str, Table]
    files: dict[str, str]
    """By storage key: its entry in the zip."""
    missing_files: list[str]

    @property
    def summary(self) -> str:
        rows = sum(table.rows for table in self.tables.values())
        return f"{rows:,} rows and {len(self.files):,} files"


def table_entry(name: str) -> str:
    return f"tables/{name}.jsonl"


@contextmanager
def checked(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Opens a backup, having read all of it once."""
    with path.open("rb") as file:
        with about(path):
            try:
                archive = ZipFile(file)
                manifest = _manifest_of(archive)
                if damaged := archive.testzip():
                    raise BadInput(f"the backup is damaged in {damaged}")
            except (*_DAMAGE, OSError):
                raise BadInput("it is not a backup, or it is damaged or cut short") from None
        yield archive, manifest


def _manifest_of(archive: ZipFile) -> Manifest:
    entries = set(archive.namelist())
    if MANIFEST not in entries:
        raise BadInput("it is not a Parkweb backup")
    try:
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
    except ValidationError as error:
        raise BadInput(f"it is not a Parkweb backup: {describe_invalid(error)}") from None
    if manifest.format_version != FORMAT_VERSION:
        raise BadInput(f"it has format {manifest.format_version}; upgrade Parkweb")
    schema.refuse_newer(manifest.migrations, "the backup")
    needed = {SECRET_KEY, *map(table_entry, manifest.tables), *manifest.files.values()}
    if lacking := needed - entries:
        raise BadInput(f"the backup lacks {min(lacking)}")
    for key in manifest.files:
        path = PureWindowsPath(key)
        if not path.parts or path.anchor or ".." in path.parts or "\0" in key:
            raise BadInput(f"the backup holds an unsafe path: {key!r}")
    return manifest
