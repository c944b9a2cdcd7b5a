"""The database, the cache, the channel layer and the broker, in each mode."""

from typing import Any

import dj_database_url

from occupancy.vision.errors import BadInput
from parkweb import environment
from parkweb.settings.site import DATA_DIR

DATABASE_URL, REDIS_URL = environment.service_urls()
EMBEDDED = not DATABASE_URL

# A host that vanishes closes no connection, so without these a thread could wait for hours.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_REDIS_TIMEOUTS = {"socket_connect_timeout": 5, "socket_timeout": 10, "socket_keepalive": True}


def _postgresql(url: str) -> dict[str, Any]:
    try:
        database = dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True)
    except ValueError:
        database = {}
    if database.get("ENGINE") != "django.db.backends.postgresql" or not database["NAME"]:
        raise BadInput(
            "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME, "
            "with any symbols in the password percent-encoded"
        )
    options = _POSTGRESQL_TIMEOUTS | database.get("OPTIONS", {})
    return {**database, "ENGINE": "parkweb.postgresql", "OPTIONS": options}


DATABASES: dict[str, Any]
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
CACHES: dict[str, Any]
CHANNEL_LAYERS: dict[str, Any]
if EMBEDDED:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "parkweb.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "init_command": "PRAGMA journal_mode=WAL",
            },
            "TEST": {"NAME": DATA_DIR / "test.sqlite3"},
        }
    }
    CACHES = {
        name: {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "LOCATION": name,
            "OPTIONS": {"MAX_ENTRIES": 20_000},
        }
        for name in ("default", "rate_limits")
    }
    # By default it would drop a lot's messages past 100 waiting, and all of them after a day.
    _UNLIMITED = {"capacity": 0, "expiry": float("inf"), "group_expiry": float("inf")}
    CHANNEL_LAYERS = {
        "default": {"BACKEND": "parkweb.embedded.ThreadSafeChannelLayer", "CONFIG": _UNLIMITED}
    }
    CELERY_BROKER_URL = "memory://localhost/"
    CELERY_BROKER_TRANSPORT = "parkweb.embedded:WaitingTransport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0}
else:
    DATABASES = {"default": _postgresql(DATABASE_URL)}
    CACHES = {
        name: {
            "BACKEND": "parkweb.redis_cache.SharedRedisCache",
            "LOCATION": REDIS_URL,
            "KEY_PREFIX": f"parkweb:{name}",
            "OPTIONS": _REDIS_TIMEOUTS,
        }
        for name in ("default", "rate_limits")
    }
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "parkweb.redis_layer.ThreadSafeRedisLayer",
            "CONFIG": {"hosts": [{"address": REDIS_URL, **_REDIS_TIMEOUTS}], "prefix": "parkweb"},
        }
    }
    CELERY_BROKER_URL = REDIS_URL.partition("?")[0]  # For its log; the transport connects itself.
    CELERY_BROKER_TRANSPORT = "parkweb.redis_broker:Transport"
    # Whatever must not be lost is a row that the scheduler queues again, so Redis need not track
    # acknowledgements.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"ack_emulation": False, "priority_steps": [0]}
