"""One shape for every error: a sentence, a code and, for bad fields, what is wrong with each."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import IntegrityError, InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError
from rest_framework import exceptions, views
from rest_framework.response import Response

from occupancy.editor.merging import EditConflict
from occupancy.vision.errors import BadInput

logger = logging.getLogger(__name__)

_OUTAGES = OperationalError, InterfaceError, RedisError, BrokerError, OSError


class Conflict(exceptions.APIException):
    status_code = 409
    default_code = "conflict"
    default_detail = "That clashes with something already stored. Reload and try again."


class LengthRequired(exceptions.APIException):
    status_code = 411
    default_code = "length_required"
    default_detail = "Send a Content-Length header; chunked bodies are not read."


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"


class Unavailable(exceptions.APIException):
    status_code = 503
    default_code = "unavailable"
    default_detail = "The server cannot reach or write to its storage just now. Try again shortly."


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, BadInput | SuspiciousOperation):
        error = exceptions.ValidationError(str(error))
    elif isinstance(error, EditConflict):
        error = Conflict(str(error), "edit_conflict")
    elif isinstance(error, IntegrityError):
        error = Conflict()
    elif isinstance(error, _OUTAGES):
        logger.error("A request to %s failed", context["request"].path, exc_info=error)
        error = Unavailable()
    if (response := views.exception_handler(error, context)) is None:
        return None
    if isinstance(error, exceptions.ValidationError):
        faults = list(_flattened(error.detail))
        detail = " ".join(f"{path}: {text}" if path else text for path, text in faults[:3])
        response.data = {
            "detail": detail,
            "code": "invalid",
            "fields": {p: t for p, t in faults if p},
        }
    else:
        response.data["code"] = response.data["detail"].code
    return response


def no_such_address(request: HttpRequest) -> JsonResponse:
    detail = "There is no such address; each one ends with a slash. See /api/docs/."
    return JsonResponse({"detail": detail, "code": "not_found"}, status=404)


def describe_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Adds the one shape of errors to every operation of the OpenAPI document."""
    text = {"type": "string"}
    result["components"].setdefault("schemas", {})["Error"] = {
        "type": "object",
        "properties": {
            "detail": text | {"description": "A sentence for a person."},
            "code": text | {"description": "A word for a program."},
            "fields": {"type": "object", "additionalProperties": text},
        },
        "required": ["detail", "code"],
        "examples": [{"detail": "There is no such public lot.", "code": "not_found"}],
    }
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = {
                "description": "Refused, with the cause.",
                "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
            }
    return result


def _flattened(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            yield from _flattened(value, path if key == "non_field_errors" else f"{path}.{key}")
    elif isinstance(detail, list):
        for value in detail:
            yield from _flattened(value, path)
    else:
        yield path.lstrip("."), str(detail)
