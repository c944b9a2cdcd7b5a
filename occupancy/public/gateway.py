"""ASGI middleware in front of the public views: the rate limit, the cache, ETags and CORS."""

import hashlib
import logging
import math
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError

from occupancy.public.cache import VALID_UNTIL, Address, Answer, AnswerCache
from occupancy.public.quotas import AppKeys, Meter, Quota, client_of
from occupancy.refusals import Headers, refusal

logger = logging.getLogger(__name__)

Scope = dict[str, Any]
Application = Callable[..., Awaitable[None]]

# With no last slash, so that a page on another site can read the 404 that asks for one.
_PATHS = ("/api/v1/lots", "/api/v1/availability", "/api/v1/feeds")
# They mean nothing on JSON that is the same for everyone, and each header costs every request.
_LEFT_OUT = {
    *(b"allow", b"vary", b"referrer-policy"),
    *(b"x-frame-options", b"cross-origin-opener-policy"),
}
_ON_EVERY_ANSWER = [
    (b"access-control-allow-origin", b"*"),
    (
        b"access-control-expose-headers",
        b"Date, ETag, Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining",
    ),
    # Others must ask each time, or a lot made private would linger with them.
    (b"cache-control", b"no-cache"),
]
_WRONG_KEY = Answer(*refusal(401, "authentication_failed", "The app key is wrong or revoked."))
_UNAVAILABLE = Answer(*refusal(503, "unavailable", "The server cannot answer. Try again shortly."))


class PublicGateway:
    def __init__(self, application: Application) -> None:
        self._application = application
        self._meter, self._keys = Meter(), AppKeys()
        megabytes = settings.PUBLIC_CACHE_MB
        self._cache = AnswerCache(megabytes << 20) if megabytes else None

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        if not (scope["path"].startswith(_PATHS) and scope["method"] in ("GET", "HEAD")):
            await self._application(scope, receive, send)
            return
        asked, added = dict(scope["headers"]), _ON_EVERY_ANSWER.copy()
        try:
            answer = await self._refusal(scope, asked, added) or await self._answer(scope, asked)
        except DatabaseError as error:
            logger.warning("The public API cannot reach the database: %s", error)
            answer = _UNAVAILABLE
        if answer.etag and _is_among(answer.etag, asked.get(b"if-none-match", b"")):
            answer = Answer(304, [(b"etag", answer.etag)], b"")
        headers = answer.headers + added
        await send({"type": "http.response.start", "status": answer.status, "headers": headers})
        await send({"type": "http.response.body", "body": answer.body})

    async def _refusal(
        self, scope: Scope, asked: dict[bytes, bytes], added: Headers
    ) -> Answer | None:
        token = asked.get(b"x-api-key")
        of_key = await self._keys.quota_of(token) if token else None
        # uvicorn has already put the client's address in place, from proxies that it trusts.
        address = scope["client"][0] if scope.get("client") else ""
        quota = of_key or Quota(client_of(address), settings.PUBLIC_RATE_LIMIT)
        if quota.per_minute:
            left, wait_s = self._meter.spend(quota)
            added.append((b"x-ratelimit-limit", b"%d" % quota.per_minute))
            added.append((b"x-ratelimit-remaining", b"%d" % max(left, 0)))
            if left < 0:
                added.append((b"retry-after", b"%d" % wait_s))
                detail = f"The limit is {quota.per_minute} requests a minute. Wait {wait_s} s."
                return Answer(*refusal(429, "throttled", detail))
        return _WRONG_KEY if token and not of_key else None

    async def _answer(self, scope: Scope, asked: dict[bytes, bytes]) -> Answer:
        host = asked.get(b"host", b"")
        if not self._cache:
            return await self._from_view(scope, host)
        address = Address(scope["scheme"], host, scope["path"], scope["query_string"])
        return await self._cache.get(address, lambda: self._from_view(scope, host))

    async def _from_view(self, scope: Scope, host: bytes) -> Answer:
        """The view gets no other header, so its answer is right for everyone."""
        sent: list[dict[str, Any]] = []

        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": b""}

        async def send(message: dict[str, Any]) -> None:
            sent.append(message)

        plain = scope | {"method": "GET", "headers": [(b"host", host)] if host else []}
        await self._application(plain, receive, send)
        status, headers = sent[0]["status"], dict(sent[0]["headers"])
        if status >= 500:
            return _UNAVAILABLE
        body = b"".join(message.get("body", b"") for message in sent[1:])
        valid_until = float(headers.pop(VALID_UNTIL.lower().encode(), math.inf))
        if status == 200:
            headers[b"etag"] = b'"%s"' % hashlib.blake2s(body).hexdigest()[:24].encode()
        kept = [header for header in headers.items() if header[0] not in _LEFT_OUT]
        return Answer(status, kept, body, headers.get(b"etag", b""), valid_until)


def _is_among(etag: bytes, if_none_match: bytes) -> bool:
    """Also when a compressing proxy has marked it as weak."""
    return etag in if_none_match or if_none_match == b"*"
