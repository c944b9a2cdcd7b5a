"""The socket at /ws/lots/{slug}/."""

import asyncio
from contextlib import suppress
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, parse_cookie

from occupancy import access
from occupancy.live import hub
from occupancy.models import Lot

UNCONFIRMED, ACCESS_ENDED, TOO_SLOW = 1011, 4403, 4408
_BACKLOG = 256
# Tokens and sessions expire without a message, and messages get lost, so members are also
# rechecked by the clock.
_RECHECK_MEMBERS_S = 20


class LotConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    # The hub subscribes for all sockets at once.
    channel_layer_alias = "none"
    role = 0
    lot_id: int | None = None
    _ending_with: int | None = None

    async def connect(self) -> None:
        if not (granted := await self._access()):
            await self.close()
            return
        self.lot_id, self.role = granted
        await self.accept()
        self._outbox: asyncio.Queue[str] = asyncio.Queue()
        self._recheck = asyncio.Event()
        self._tasks = asyncio.create_task(self._write()), asyncio.create_task(self._guard())
        hub.watch(self.lot_id, self)

    async def disconnect(self, code: int) -> None:
        if self.lot_id is not None:
            hub.unwatch(self.lot_id, self)
            for task in self._tasks:
                task.cancel()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """Browsers cannot see protocol pings, so a page asks in its own words."""
        if text_data == "ping":
            self.offer('{"type":"pong"}')

    def offer(self, text: str) -> None:
        if self._outbox.qsize() <= _BACKLOG:
            self._outbox.put_nowait(text)

    def recheck_access(self) -> None:
        self._recheck.set()

    def dismiss(self) -> None:
        self._ending_with = ACCESS_ENDED
        self._recheck.set()

    def abandon(self) -> None:
        self._ending_with = self._ending_with or UNCONFIRMED
        self._recheck.set()

    async def _write(self) -> None:
        with suppress(OSError, RuntimeError):  # The client has gone; `disconnect` follows.
            while self._outbox.qsize() <= _BACKLOG:
                await self.send(await self._outbox.get())
            await self.close(TOO_SLOW)

    async def _guard(self) -> None:
        try:
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(
                        self._recheck.wait(), _RECHECK_MEMBERS_S if self.role else None
                    )
                self._recheck.clear()
                granted = None if self._ending_with else await self._access()
                if not granted or granted[0] != self.lot_id:
                    break
                was_member, self.role = bool(self.role), granted[1]
                if was_member != bool(self.role):  # The public may see another snapshot.
                    hub.watch(granted[0], self)
        except Exception:  # Access that cannot be confirmed is not kept.
            await self._end(UNCONFIRMED)
        else:
            await self._end(self._ending_with or ACCESS_ENDED)

    async def _end(self, code: int) -> None:
        self._tasks[0].cancel()
        with suppress(OSError, RuntimeError):
            await self.close(code)

    @database_sync_to_async
    def _access(self) -> tuple[int, int] | None:
        """The lot's key and the visitor's role, or None when they may not watch it."""
        if lot := Lot.objects.filter(slug=self.scope["url_route"]["kwargs"]["slug"]).first():
            role = access.role_in(_visitor(self.scope), lot.pk)
            if role or lot.is_public:
                return lot.pk, role or 0
        return None


def _visitor(scope: dict[str, Any]) -> access.Visitor:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    if "authorization" in headers:
        return access.user_with_token(headers["authorization"]) or AnonymousUser()
    # Browsers send cookies with sockets that other sites open, too.
    if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
        return AnonymousUser()
    request = HttpRequest()
    key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    return auth.get_user(request)
