"""Opens zips that nobody vouches for."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from occupancy.vision.errors import BadInput

MAX_FILES = 200_000
_MAX_INDEX_BYTES = 200 * MAX_FILES
_TOO_MANY_FILES = f"the archive holds more than {MAX_FILES:,} files"
# A wrong offset is a ValueError in memory, and a name that is not UTF-8 is one too.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


def open_zip(file: IO[bytes]) -> tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]:
    """The archive and its files. Read them with a size, since their own may be a lie."""
    with refusing_damage("the file is not a zip archive, or it is damaged"):
        _refuse_long_index(file)
        archive = zipfile.ZipFile(file)
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    if len(entries) > MAX_FILES:
        raise BadInput(_TOO_MANY_FILES)
    for entry in entries:
        if not entry.filename or entry.header_offset < 0:
            raise BadInput("the archive's index is damaged")
        if entry.flag_bits & 1:
            raise BadInput("the archive is protected by a password")
        # zipfile unpacks bzip2 and LZMA without bound, however little is asked for.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput("the archive is not compressed with Deflate; make an ordinary zip")
    return archive, entries


@contextmanager
def refusing_damage(fault: str) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except _DAMAGE:
        raise BadInput(fault) from None


def _refuse_long_index(file: IO[bytes]) -> None:
    """ZipFile loads the whole index on opening, and has no public way to ask its size first."""
    end_record = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    if end_record and end_record[zipfile._ECD_SIZE] > _MAX_INDEX_BYTES:  # type: ignore[attr-defined]
        raise BadInput(_TOO_MANY_FILES)
