"""Counts public requests by address or by app key, in each web process on its own."""

import asyncio
import ipaddress
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import TTLCache

from occupancy.access import digest_of
from occupancy.models import AppKey
from occupancy.public.cache import from_database

WINDOW_S = 60
_MOST_CLIENTS = 100_000
KEYS_TRUSTED_S = 1.0
# A new key works at once, yet guesses cost the database next to nothing.
_UNKNOWN_KEY_TRUSTED_S = 0.02


class Quota(NamedTuple):
    client: str | int
    per_minute: int


@dataclass(slots=True)
class _Window:
    ends_at: float
    used: int = 0


def client_of(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose addresses from."""
    if ":" in address:
        with suppress(ValueError):
            parsed = ipaddress.IPv6Address(address)
            return str(parsed.ipv4_mapped or parsed.packed[:8].hex())
    return address[:64]


class Meter:
    """A client's minute starts with its first request."""

    def __init__(self) -> None:
        self._windows: TTLCache[str | int, _Window] = TTLCache(_MOST_CLIENTS, WINDOW_S)

    def spend(self, quota: Quota) -> tuple[int, int]:
        """The requests left, which is negative past the quota, and the seconds until more come."""
        now = time.monotonic()
        if (window := self._windows.get(quota.client)) is None:
            window = self._windows[quota.client] = _Window(now + WINDOW_S)
        window.used += 1
        return quota.per_minute - window.used, max(math.ceil(window.ends_at - now), 1)


class AppKeys:
    def __init__(self) -> None:
        self._quotas: dict[str, Quota] = {}
        self._read_at = -math.inf
        self._turn = asyncio.Lock()

    async def quota_of(self, token: bytes) -> Quota | None:
        digest = digest_of(token.decode("latin-1").strip())
        trusted_s = KEYS_TRUSTED_S if digest in self._quotas else _UNKNOWN_KEY_TRUSTED_S
        if self._read_at < (oldest := time.monotonic() - trusted_s):
            async with self._turn:
                if self._read_at < oldest:
                    self._read_at, self._quotas = time.monotonic(), await _stored_quotas()
        return self._quotas.get(digest)


@from_database
def _stored_quotas() -> dict[str, Quota]:
    keys = AppKey.objects.values_list("digest", "pk", "requests_per_minute")
    return {digest: Quota(key, per_minute) for digest, key, per_minute in keys}
