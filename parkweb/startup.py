"""What a process checks before it works, each with an error that names the cause."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection
from django.utils import timezone
from django.utils.crypto import salted_hmac
from filelock import FileLock, Timeout
from redis import RedisError

from occupancy.storage import read_file
from occupancy.vision.errors import BadInput
from parkweb import schema
from parkweb.monitoring import heartbeats, registry
from parkweb.redis_cache import shared_client

logger = logging.getLogger(__name__)

# A random name for the store of files, by which hosts can tell that they share it.
STORE_ID_KEY = ".store-id"
_KEY_NOTE = "secret_key.digest"
_CLOCK_TOLERANCE_S = 2


@contextmanager
def own_data_folder() -> Iterator[None]:
    with ExitStack() as held:
        if settings.EMBEDDED:
            try:
                held.enter_context(FileLock(settings.DATA_DIR / "server.lock", timeout=0))
            except Timeout:
                raise BadInput(f"another server is using {settings.DATA_DIR}") from None
        yield


def _keep_data_private() -> None:
    """Other users may be able to enter a data folder that Parkweb did not make."""
    with suppress(OSError):  # What cannot be used is reported when it is opened.
        if settings.EMBEDDED:
            database = Path(settings.DATABASES["default"]["NAME"])
            if not database.exists():  # Closing a file would drop SQLite's locks on it.
                database.touch(mode=0o600)
            for file in database.parent.glob(f"{database.name}*"):
                file.chmod(0o600)
        if not settings.S3_BUCKET:
            Path(settings.MEDIA_ROOT).mkdir(mode=0o700, exist_ok=True)
            Path(settings.MEDIA_ROOT).chmod(0o700)


def check_services() -> None:
    _keep_data_private()
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        raise BadInput(f"cannot open the database: {str(error).splitlines()[0]}") from None
    try:
        if not settings.EMBEDDED:
            shared_client().ping()
    except (RedisError, ValueError) as error:
        raise BadInput(f"cannot reach REDIS_URL: {error}") from None


def join(role: str) -> None:
    """Starts the heartbeat, unless this process disagrees with those that are running."""
    heartbeat = _heartbeat(role)
    with schema.locked(shared=True), schema.locked("joining"):
        _check_agreement(heartbeat.report())
        heartbeat.start()
    if settings.EMBEDDED:
        note_key_in_use()
    else:
        _check_clock()


def note_key_in_use() -> None:
    """No other process can see an embedded server's heartbeat."""
    if _noted_key_digest() != _key_digest():
        (settings.DATA_DIR / _KEY_NOTE).write_text(_key_digest())


def check_same_settings(role: str) -> None:
    """For a command that works beside the site, perhaps from another shell."""
    if not settings.EMBEDDED:
        _check_agreement(_heartbeat(role).report())
    elif _noted_key_digest() not in ("", _key_digest()):
        raise BadInput("the server last ran with another secret key; set its PARKWEB_SECRET_KEY")


def _key_digest() -> str:
    return salted_hmac("parkweb.key-in-use", "", algorithm="sha256").hexdigest()


def _noted_key_digest() -> str:
    return path.read_text() if (path := settings.DATA_DIR / _KEY_NOTE).exists() else ""


def _heartbeat(role: str) -> heartbeats.Heartbeat:
    store_id = _store_id() if settings.S3_BUCKET or not settings.EMBEDDED else ""
    return heartbeats.Heartbeat(role, _key_digest(), store_id)


def _check_agreement(own: heartbeats.Report) -> None:
    for other in heartbeats.reports():
        if other.name != own.name:  # A restarted container has the name that it had before.
            _compare(own, other)


def database_name() -> str:
    return str(settings.DATA_DIR) if settings.EMBEDDED else "DATABASE_URL"


def store_name() -> str:
    return f"the bucket {settings.S3_BUCKET}" if settings.S3_BUCKET else str(settings.MEDIA_ROOT)


def _store_id() -> str:
    try:
        had_one = default_storage.exists(STORE_ID_KEY)  # The first request is slow, so not locked.
        with schema.locked("store id"):
            if not (had_one or default_storage.exists(STORE_ID_KEY)):
                default_storage.save(STORE_ID_KEY, ContentFile(secrets.token_hex(16).encode()))
            return read_file(STORE_ID_KEY).decode()
    except OSError as error:
        raise BadInput(f"cannot keep files in {store_name()}: {error.strerror or error}") from None


def _compare(own: heartbeats.Report, other: heartbeats.Report) -> None:
    whose = f"the {other.role} process on {other.host}"
    to_change = f"to change it, stop them all and wait {registry.LIFETIME_S} s"
    if own.key_digest != other.key_digest:
        raise BadInput(
            f"the secret key differs from that of {whose}; "
            f"give every process the same PARKWEB_SECRET_KEY, or, {to_change}"
        )
    if own.store_id != other.store_id:
        raise BadInput(
            f"the files are not the ones that {whose} sees; "
            f"give every process the same PARKWEB_S3_BUCKET or data folder, or, {to_change}"
        )


def _check_clock() -> None:
    """Frames are ordered, and readings expire, by the clocks of different hosts."""
    with connection.cursor() as cursor:
        before = timezone.now()
        cursor.execute("SELECT clock_timestamp()")
        theirs = cursor.fetchone()[0]
    off_s = max(before - theirs, theirs - timezone.now()).total_seconds()
    if off_s > _CLOCK_TOLERANCE_S:
        logger.warning("This host's clock is %.0f s from the database's; synchronise them", off_s)
