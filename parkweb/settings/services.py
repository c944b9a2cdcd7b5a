"""The database, the cache, the channel layer and the broker, in each mode."""

from typing import Any

import dj_database_url

from parkweb import environment
from parkweb.settings.site import DATA_DIR

DATABASE_URL, REDIS_URL = environment.service_urls()
EMBEDDED = not DATABASE_URL

DATABASES: dict[str, Any]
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
    CHANNEL_LAYERS = {"default": {"BACKEND": "parkweb.embedded.ThreadSafeChannelLayer"}}
    CELERY_BROKER_URL = "memory://localhost/"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.01}
    # With a limit, the in-memory worker would wait seconds for its own acknowledgements.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
else:
    DATABASES = {
        "default": dj_database_url.parse(DATABASE_URL, conn_max_age=600, conn_health_checks=True)
    }
    CACHES = {
        name: {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            "KEY_PREFIX": f"parkweb:{name}",
        }
        for name in ("default", "rate_limits")
    }
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [REDIS_URL], "prefix": "parkweb"},
        }
    }
    CELERY_BROKER_URL = REDIS_URL
