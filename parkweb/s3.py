"""An S3 bucket that behaves as a folder does: it never overwrites, and it fails with OSError."""

import errno
import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

_IN_MEMORY_BYTES = 16 * 2**20
_RANGE_BYTES = 2**20


@contextmanager
def _as_os_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        is_missing = error.response["Error"].get("Code") in ("404", "NoSuchKey")
        raise OSError(errno.ENOENT if is_missing else errno.EIO, str(error), name) from None
    except (BotoCoreError, Boto3Error) as error:
        raise OSError(errno.EIO, str(error), name) from None


class Bucket(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        client = Config(
            connect_timeout=3,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 3},
            max_pool_connections=32,
            tcp_keepalive=True,
            # Many servers other than Amazon's refuse the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        transfer = TransferConfig(use_threads=False)
        super().__init__(
            file_overwrite=False, client_config=client, transfer_config=transfer, **options
        )

    @cached_property
    def connection(self) -> Any:
        """One for all threads: its client is thread-safe, and slow to build."""
        return super().connection

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115  The caller closes it.
        with _as_os_errors(name):
            shutil.copyfileobj(self.bucket.Object(name).get()["Body"], file)
        file.seek(0)
        return File(file, name)

    def _save(self, name: str, content: File[bytes]) -> str:
        with _as_os_errors(name):
            return super()._save(name, content)

    def delete(self, name: str) -> None:
        with _as_os_errors(name):
            super().delete(name)

    def exists(self, name: str) -> bool:
        with _as_os_errors(name):
            return super().exists(name)

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with _as_os_errors(name):
            return super().listdir(name)

    def versions(self) -> dict[str, object]:
        """Every key, with something that changes when its file does."""
        with _as_os_errors(self.bucket_name):
            return {o.key: o.e_tag for o in self.bucket.objects.all() if not o.key.endswith("/")}


class RangedBucket(Bucket):
    """Fetches only the parts that are read, so that one frame does not cost a whole video."""

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        return File(io.BufferedReader(_Ranges(self.bucket.Object(name)), _RANGE_BYTES), name)


class _Ranges(io.RawIOBase):
    def __init__(self, stored: Any) -> None:
        self._stored, self._position = stored, 0
        with _as_os_errors(stored.key):
            self._size: int = stored.content_length

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, self._size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (end := min(self._position + len(buffer), self._size)) <= self._position:
            return 0
        with _as_os_errors(self._stored.key):
            data = self._stored.get(Range=f"bytes={self._position}-{end - 1}")["Body"].read()
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
