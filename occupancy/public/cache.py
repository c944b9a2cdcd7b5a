"""Keeps the public views' answers as ready bytes, in each web process.

An answer is served only just after the database confirmed it, so the cache needs no messages and
stays right with Redis or the workers down. One lot's answer is confirmed by an unchanged stamp,
and one query reads the stamps of all the lots that are waiting. Any other answer is built again.
"""

import asyncio
import math
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cachetools import TLRUCache
from channels.db import database_sync_to_async
from django.conf import settings

from occupancy.compiled import Among, Compiled
from occupancy.live.messages import ANY_LOT, changed_at
from occupancy.public.offers import public_lots
from occupancy.refusals import Headers

VALID_UNTIL = "X-Valid-Until"
"""How a view tells the cache when its answer runs out, in seconds since 1970."""

# For what no stamp shows: levels' names, calibrations and the forecast's clock.
_LONGEST_S = 30
_OVERHEAD_BYTES = 2000
_OF_LOT = re.compile(r"/api/v1/(?:lots|feeds/fiware)/([-\w]+)/")
# Its own, so that neither slow views nor connecting sockets hold up a confirmation.
_THREAD = ThreadPoolExecutor(1, "public")
# A public lot's stamp changes with its states, its listing and each frame.
_STAMPS = Compiled(
    public_lots()
    .filter(Among("slug", "slugs"))
    .order_by("cameras__viewpoints__id")
    .values_list(
        *("pk", "slug", "seq", "name", "time_zone"),
        *("listing__edited_at", "cameras__viewpoints__fresh_until"),
    )
)

Stamp = list[Sequence[Any]]


class Address(NamedTuple):
    """All that an answer may depend on."""

    scheme: str
    host: bytes
    path: str
    query: bytes


class Answer(NamedTuple):
    status: int
    headers: Headers
    body: bytes
    etag: bytes = b""
    valid_until: float = math.inf


@dataclass(frozen=True, slots=True)
class _Entry:
    answer: Answer
    stamp: Stamp | None
    confirmed_at: float
    discard_at: float
    size: int

    def holds(self, asked_at: float) -> bool:
        if self.confirmed_at >= asked_at:
            return True
        lot = self.stamp[0][0] if self.stamp else ANY_LOT
        return (
            asked_at - self.confirmed_at < settings.PUBLIC_CACHE_TRUST_S
            and self.confirmed_at > changed_at.get(lot, 0)
            and time.time() < self.answer.valid_until
        )


def from_database(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    return database_sync_to_async(function, thread_sensitive=False, executor=_THREAD)


class AnswerCache:
    def __init__(self, max_bytes: int) -> None:
        self._entries: TLRUCache[Address, _Entry] = TLRUCache(
            max_bytes, lambda _, entry, now: entry.discard_at, getsizeof=lambda entry: entry.size
        )
        self._renewals: dict[Address, asyncio.Task[_Entry]] = {}
        self._stamps = _Stamps()

    async def get(self, address: Address, build: Callable[[], Awaitable[Answer]]) -> Answer:
        """Requests for one address share one renewal, unless it began too long before them."""
        asked_at, entry = time.monotonic(), self._entries.get(address)
        while not (entry and entry.holds(asked_at)):
            if address not in self._renewals:
                self._renewals[address] = asyncio.create_task(self._renew(address, build))
            entry = await asyncio.shield(self._renewals[address])
        return entry.answer

    async def _renew(self, address: Address, build: Callable[[], Awaitable[Answer]]) -> _Entry:
        try:
            # Both are taken before the answer is built, so it is never older than they say.
            started, of_lot = time.monotonic(), _OF_LOT.match(address.path)
            stamp = await self._stamps.read(of_lot[1]) if of_lot else None
            old = self._entries.pop(address, None)
            if old and stamp and old.stamp == stamp and time.time() < old.answer.valid_until:
                entry = replace(old, confirmed_at=started)
            else:
                answer = await build()
                lifetime_s = _LONGEST_S if stamp else settings.PUBLIC_CACHE_TRUST_S
                size = len(answer.body) + sum(map(len, address)) + _OVERHEAD_BYTES
                entry = _Entry(answer, stamp, started, started + lifetime_s, size)
            if entry.answer.status == 200 and entry.size <= self._entries.maxsize:
                self._entries[address] = entry
            return entry
        finally:
            del self._renewals[address]


class _Stamps:
    """While one query runs, the slugs for the next one gather."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._slugs: set[str] = set()
        self._next: asyncio.Task[dict[str, Stamp]] | None = None

    async def read(self, slug: str) -> Stamp | None:
        self._slugs.add(slug)
        self._next = self._next or asyncio.create_task(self._read_gathered())
        return (await self._next).get(slug)

    async def _read_gathered(self) -> dict[str, Stamp]:
        async with self._turn:
            slugs, self._slugs, self._next = self._slugs, set(), None
            return await _stamps_of(slugs)


@from_database
def _stamps_of(slugs: Collection[str]) -> dict[str, Stamp]:
    stamps = defaultdict(list)
    for row in _STAMPS.rows(slugs=slugs):
        stamps[row[1]].append(row)
    return stamps
