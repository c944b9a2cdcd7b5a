"""How requests are authenticated and parsed, and answers paged and rendered."""

import math
from collections.abc import Mapping
from itertools import chain
from typing import IO, Any

import orjson
from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import (
    authentication,
    exceptions,
    metadata,
    negotiation,
    pagination,
    parsers,
    renderers,
)
from rest_framework.request import Request

from occupancy import access
from occupancy.api import errors
from occupancy.vision.layout import MAX_LAYOUT_BYTES

MAX_JSON_DEPTH = 32
_HOLDERS = {list, dict}


class TokenAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        if (
            not (authorization := request.headers.get("Authorization", ""))
            .lower()
            .startswith("bearer")
        ):
            return None
        if not (user := access.user_with_token(authorization)):
            raise exceptions.AuthenticationFailed("The API token is wrong or has been revoked.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "apiToken"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def check_body_size(request: Request, limit: int, what: str) -> None:
    """Refuses a body by its header, before any of it is read."""
    if not (length := request.headers.get("Content-Length", "")).isdecimal():
        raise errors.LengthRequired
    if int(length) > limit:
        raise errors.TooLarge(f"{what} is at most {limit >> 20} MB.")


class JsonParser(parsers.BaseParser):
    """DRF's own parser limits neither size nor nesting."""

    media_type = "application/json"
    max_values: float = 100_000
    """Serializers check every item of a list, and describe every fault, before its length."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        assert parser_context is not None
        check_body_size(parser_context["request"], MAX_LAYOUT_BYTES, "A JSON body")
        try:
            document = orjson.loads(stream.read().decode("utf-8-sig"))
        except ValueError as error:
            raise exceptions.ParseError(f"The body is not valid JSON: {error}") from None
        self._check_shape(document)
        return document

    def _check_shape(self, document: Any) -> None:
        level, values = [document], 0
        for _ in range(MAX_JSON_DEPTH + 1):
            if not (holders := [each for each in level if type(each) in _HOLDERS]):
                return
            if (values := values + sum(map(len, holders))) > self.max_values:
                raise exceptions.ParseError(f"The body has more than {self.max_values:,} values.")
            inside = (each.values() if type(each) is dict else each for each in holders if each)
            level = list(chain.from_iterable(inside))
        raise exceptions.ParseError(f"The body is nested more than {MAX_JSON_DEPTH} deep.")


class OutlinesParser(JsonParser):
    """For the many corners of a layout, which pydantic checks only up to the first faults."""

    max_values = math.inf


def form_parser(limit: int, what: str) -> type[parsers.BaseParser]:
    """A view would check too late: a browser's form is read earlier, for its CSRF token."""

    class BoundedFormParser(parsers.MultiPartParser):
        def parse(
            self,
            stream: IO[Any],
            media_type: str | None = None,
            parser_context: Mapping[str, Any] | None = None,
        ) -> Any:
            assert parser_context is not None
            check_body_size(parser_context["request"], limit, what)
            return super().parse(stream, media_type, parser_context)

    return BoundedFormParser


class NoFieldsMetadata(metadata.SimpleMetadata):
    """OPTIONS leaves fields to the OpenAPI document; not every view has a serializer to list."""

    def determine_actions(self, request: Request, view: Any) -> dict[str, Any]:
        return {}


class QuickJsonRenderer(renderers.JSONRenderer):
    """For answers made of plain values, which need no serializer."""

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return orjson.dumps(data, option=orjson.OPT_UTC_Z)


class Pages(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class AnyAcceptHeader(negotiation.DefaultContentNegotiation):
    """A client that accepts only images must still reach the views that return them."""

    def select_renderer(
        self, request: Request, renderers: Any, format_suffix: str | None = None
    ) -> Any:
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except exceptions.NotAcceptable:
            return renderers[0], renderers[0].media_type
