"""Slows the guessing of passwords. Nothing counts by account alone, so none can be locked out."""

import hashlib
import secrets
import time
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network, ip_address

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

WINDOW_S = 15 * 60
FAILURES_AT_AN_ACCOUNT = 5
FAILURES_AT_ALL_ACCOUNTS = 30
_COOKIE = "parkweb_browser"
_REMEMBERED_S = 365 * 24 * 3600


class Attempt:
    """A browser that has signed in to the account before counts apart from its address."""

    def __init__(self, request: HttpRequest, username: str) -> None:
        account = _digest(username)
        client = request.get_signed_cookie(_COOKIE, None, salt=account, max_age=_REMEMBERED_S)
        window = int(time.time() // WINDOW_S)
        self._at_all = f"sign-in:{window}:{client or _digest(_network_of(request))}"
        self._at_account = f"{self._at_all}:{account}"

    def is_allowed(self) -> bool:
        """Counts it as failed in advance, so that guesses sent side by side are counted too."""
        cache = caches["rate_limits"]
        # A client that is already refused adds no keys, which could push others out of the cache.
        return (
            cache.get(self._at_all, 0) < FAILURES_AT_ALL_ACCOUNTS
            and _count(self._at_account) <= FAILURES_AT_AN_ACCOUNT
            and _count(self._at_all) <= FAILURES_AT_ALL_ACCOUNTS
        )

    def succeeded(self) -> None:
        caches["rate_limits"].delete(self._at_account)
        with suppress(ValueError):  # The cache was emptied meanwhile.
            caches["rate_limits"].decr(self._at_all)


def seconds_left() -> int:
    return WINDOW_S - int(time.time() % WINDOW_S)


def remember_browser(response: HttpResponse, username: str) -> None:
    response.set_signed_cookie(
        _COOKIE,
        secrets.token_hex(16),
        salt=_digest(username),
        max_age=_REMEMBERED_S,
        path=reverse("login"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _count(key: str) -> int:
    cache = caches["rate_limits"]
    return 1 if cache.add(key, 1, 2 * WINDOW_S) else cache.incr(key)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _network_of(request: HttpRequest) -> str:
    """uvicorn has put the client's address in place, from the proxies that it trusts."""
    try:
        address = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):  # One subscriber has a whole /64.
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
