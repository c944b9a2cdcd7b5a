"""Django's settings for both modes. docs/operations.md lists the environment variables."""

import os
from typing import Any

import dj_database_url
import django_stubs_ext

from parkweb import environment

# Lets generic Django classes be subscripted at run time.
django_stubs_ext.monkeypatch()

DATABASE_URL, REDIS_URL = environment.service_urls()
EMBEDDED = not DATABASE_URL
DATA_DIR = environment.data_dir()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.words("PARKWEB_ALLOWED_HOSTS")]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = bool(environment.whole_number("PARKWEB_HTTPS", 0))
SESSION_COOKIE_NAME = "parkweb_session"
CSRF_COOKIE_NAME = "parkweb_csrf"
PUBLIC_RATE_LIMIT = environment.whole_number("PARKWEB_PUBLIC_RATE_LIMIT", 600)

CAMERA_SOURCES = {
    "push": "occupancy.cameras.push.PushSource",
    "snapshot": "occupancy.cameras.network.HttpCamera",
    "mjpeg": "occupancy.cameras.network.HttpCamera",
    "rtsp": "occupancy.cameras.network.RtspCamera",
    "video": "occupancy.cameras.video.UploadedVideo",
    "folder": "occupancy.cameras.folder.WatchedFolder",
    "replay": "occupancy.cameras.folder.ReplayedFolder",
    "simulator": "training.simulated_camera.SimulatedCamera",
}
SLOT_READER = "occupancy.vision.reading.SlotReader"
VEHICLE_READER = "occupancy.vision.vehicles.VehicleReader"
FRAME_OBSERVERS = [
    "occupancy.vehicles.surveying.observe",
    "occupancy.editor.proposing.sample",
    "training.labels.collection.collect",
]
SCHEDULED_DUTIES = [
    "occupancy.pipeline.scheduling.queue_due_captures",
    "occupancy.pipeline.troubles.notice_offline_cameras",
    "training.labels.masking.mask_collected_frames",
    "occupancy.pipeline.states.expire_silent_cameras",
    "training.jobs.dispatch.dispatch_jobs",
    "training.labels.uploads.discard_old_uploads",
]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "occupancy",
    "training",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "parkweb.urls"
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "login"
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
]
CORS_ALLOW_ALL_ORIGINS = True
CORS_URLS_REGEX = r"^/api/(v1/lots/|schema/)"
CORS_ALLOW_METHODS = ("GET", "HEAD", "OPTIONS")

MEDIA_ROOT = DATA_DIR / "files"
DATA_UPLOAD_MAX_NUMBER_FILES = 500
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "occupancy.api.wire.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["occupancy.api.wire.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "occupancy.api.wire.AnyAcceptHeader",
    "DEFAULT_PAGINATION_CLASS": "occupancy.api.wire.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "occupancy.api.errors.handle_error",
    # uvicorn has already put the client's address in place, from proxies that it trusts.
    "NUM_PROXIES": 0,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Parkweb",
    "DESCRIPTION": "Per-slot parking occupancy from ordinary cameras.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",  # What pydantic's schemas are written in.
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "JobStatusEnum": "training.models.Status",
        "AlertStatusEnum": "occupancy.models.AlertStatus",
        "AlertKindEnum": "occupancy.models.AlertKind",
        "SearchProgressEnum": ["working", "done", "failed"],
        "KindEnum": "occupancy.models.SlotKind",
    },
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "APPEND_COMPONENTS": {"securitySchemes": {"cameraToken": {"type": "http", "scheme": "bearer"}}},
}

# Each queue, with the threads that one process gives it.
QUEUE_THREADS = {
    "capture": 4,
    "inference": min(os.cpu_count() or 1, 4),
    "vehicles": 1,
    "training": 2,
}
CELERY_TASK_ROUTES = {
    "occupancy.capture": {"queue": "capture"},
    "occupancy.analyse": {"queue": "inference"},
    "occupancy.survey": {"queue": "vehicles"},
    "occupancy.propose": {"queue": "vehicles"},
    "training.*": {"queue": "training"},
}
CELERY_TASK_IGNORE_RESULT = True
# Celery would otherwise reconnect to the database for every frame.
CELERY_DB_REUSE_MAX = 10_000
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None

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

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
