"""Copies the stored files into a backup, and out of one."""

import shutil
from contextlib import suppress
from typing import Any
from zipfile import ZipFile, ZipInfo

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from occupancy.vision.errors import BadInput
from parkweb.startup import STORE_ID_KEY, store_name

_CHUNK_BYTES = 2**20


def stored_files() -> dict[str, object]:
    """Every key, with something that changes when its file does."""
    storage: Any = default_storage
    found: dict[str, object] = storage.versions() if settings.S3_BUCKET else _local_versions()
    found.pop(STORE_ID_KEY, None)
    return found


def _local_versions() -> dict[str, object]:
    root, found = settings.MEDIA_ROOT, dict[str, object]()
    folders = [root]
    while folders:
        with suppress(FileNotFoundError):
            for path in list(folders.pop().iterdir()):
                with suppress(FileNotFoundError):
                    if path.is_dir():
                        folders.append(path)
                    else:
                        stat = path.stat()
                        found[path.relative_to(root).as_posix()] = stat.st_size, stat.st_mtime_ns
    return found


class FileCopier:
    """Catches up with a store that keeps changing. Each round copies only what is new."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._round = 0
        self._entries: dict[tuple[str, object], str] = {}

    def catch_up(self) -> dict[str, str]:
        """Gives the zip's entry for each key that is stored now."""
        self._round += 1
        entries = {}
        for key, version in stored_files().items():
            with suppress(FileNotFoundError):
                if (key, version) not in self._entries:
                    self._entries[key, version] = self._copy(key)
                entries[key] = self._entries[key, version]
        return entries

    def _copy(self, key: str) -> str:
        entry = ZipInfo(f"files/{self._round}/{key}")  # Not compressed: pictures already are.
        with (
            default_storage.open(key) as source,
            self._archive.open(entry, "w", force_zip64=True) as target,
        ):
            shutil.copyfileobj(source, target, _CHUNK_BYTES)
        return entry.filename


def files_to_restore(archive: ZipFile, entries: dict[str, str]) -> dict[str, str]:
    """The store may hold the backup's own files, whole or cut short by a restore that failed."""
    wanted = dict(entries)
    for key in stored_files():
        if key not in entries:
            raise BadInput(_occupied(key))
        with default_storage.open(key) as stored, archive.open(entries[key]) as saved:
            while chunk := stored.read(_CHUNK_BYTES):
                if chunk != saved.read(len(chunk)):
                    raise BadInput(_occupied(key))
            if not saved.read(1):
                del wanted[key]
    return wanted


def restore_files(archive: ZipFile, entries: dict[str, str]) -> None:
    for key, entry in entries.items():
        default_storage.delete(key)
        with archive.open(entry) as saved:
            default_storage.save(key, File(saved))


def _occupied(key: str) -> str:
    return f"{store_name()} holds files that are not the backup's, such as {key}; use an empty one"
