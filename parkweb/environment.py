"""Reads the process's environment. Only this package knows which mode is running."""

import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from filelock import FileLock

from occupancy.vision.errors import BadInput


def data_dir() -> Path:
    chosen = os.environ.get("PARKWEB_DATA_DIR") or platformdirs.user_data_dir("parkweb")
    return Path(chosen).expanduser().resolve()


def service_urls() -> tuple[str, str]:
    """PostgreSQL's and Redis's addresses in production; both empty when embedded."""
    database, redis = os.environ.get("DATABASE_URL", ""), os.environ.get("REDIS_URL", "")
    if bool(database) != bool(redis):
        given, missing = (
            ("DATABASE_URL", "REDIS_URL") if database else ("REDIS_URL", "DATABASE_URL")
        )
        raise BadInput(f"{given} is set but {missing} is not; set both for production, or neither")
    return database, redis


def whole_number(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal():
        raise BadInput(f"{name} must be a whole number, not {text!r}")
    return int(text)


def web_address(name: str) -> str:
    """Without a closing slash, or empty when it is not set."""
    text = os.environ.get(name, "").strip().rstrip("/")
    try:
        parts = urlsplit(text)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if text and not is_valid:
        raise BadInput(f"{name} must be an address such as https://example.org, not {text!r}")
    return text


def required(name: str, because: str) -> str:
    if not (text := os.environ.get(name, "").strip()):
        raise BadInput(f"{because} is set but {name} is not")
    return text


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def secret_key(folder: Path) -> str:
    """From the environment, or else made once and kept where only this user can read it."""
    if key := os.environ.get("PARKWEB_SECRET_KEY"):
        return key
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            keep_secret_key(folder, secrets.token_urlsafe(48))
        return path.read_text().strip()


def keep_secret_key(folder: Path, key: str) -> None:
    (path := folder / "secret_key").touch(mode=0o600)
    path.write_text(key)
