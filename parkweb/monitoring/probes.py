"""Whether the services that this process needs are answering."""

import logging
from collections.abc import Callable

from django.core.cache import cache
from django.core.files.storage import default_storage
from django.db import connection

from parkweb import schema

logger = logging.getLogger(__name__)


def _ask_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def _ask_migrations() -> None:
    if not schema.is_migrated():
        raise RuntimeError("the database lacks some of this release's migrations")


_PROBES: dict[str, Callable[[], object]] = {
    "database": _ask_database,
    "cache": lambda: cache.get("health"),
    "migrations": _ask_migrations,
    "files": lambda: default_storage.exists("health"),
}


def answering(*services: str) -> dict[str, bool]:
    return {service: _answers(service) for service in services}


def _answers(service: str) -> bool:
    try:
        _PROBES[service]()
    except Exception as error:
        logger.warning("The check of the %s failed: %s", service, error)
        return False
    return True
