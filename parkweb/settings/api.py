"""The REST API and its OpenAPI schema."""

from corsheaders.defaults import default_headers

from parkweb import environment

PUBLIC_RATE_LIMIT = environment.whole_number("PARKWEB_PUBLIC_RATE_LIMIT", 600)
PUBLIC_CACHE_MB = environment.whole_number("PARKWEB_PUBLIC_CACHE_MB", 64)
# How long a cached answer is served after the database last confirmed it.
PUBLIC_CACHE_TRUST_S = 0.05
CORS_ALLOW_ALL_ORIGINS = True
CORS_URLS_REGEX = r"^/api/(v1/(lots|availability|feeds)/|schema/)"
CORS_ALLOW_METHODS = ("GET", "HEAD", "OPTIONS")
CORS_ALLOW_HEADERS = (*default_headers, "if-none-match", "x-api-key")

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
        "StateEnum": "occupancy.models.State",
        "ParkApiStateEnum": ["open", "closed", "nodata"],
    },
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "occupancy.api.errors.describe_errors",
    ],
    "TAGS": [
        {"name": "public", "description": "For drivers' apps. No sign-in."},
        {"name": "feeds", "description": "The same lots in standard formats. No sign-in."},
    ],
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "cameraToken": {"type": "http", "scheme": "bearer"},
            "appKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
        }
    },
}
