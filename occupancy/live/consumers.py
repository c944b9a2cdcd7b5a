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
from django.db.models import TextField
from django.http import HttpRequest, parse_cookie

from occupancy import access
from occupancy.compiled import Argument, Compiled
from occupancy.live import hub
from occupancy.models import Lot

UNCONFIRMED, ACCESS_ENDED, TOO_SLOW = 1011, 4403, 4408
_BACKLOG = 256
# Tokens and sessions expire without a message, and messages get lost, so members are also
# rechecked by the clock.
_RECHECK_MEMBERS_S = 20
_LOT = Compiled(Lot.objects.filter(slug=Argument("slug", TextField)).values_list("pk", "is_public"))


class LotConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    # The hub subscribes for all sockets at once.
    channel_layer_alias = "none"
    role = 0
    lot_id: int | None = None
    _ending_with: int | None = None
    _has_overflowed = False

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
            for task in self._tasks:
                task.cancel()
            await hub.unwatch(self.lot_id, self)

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Channels would first wait for the one thread that all sockets' queries share."""
        if message["type"] != "websocket.receive":
            await super().dispatch(message)
        elif message.get("text") == "ping":  # Browsers cannot see the protocol's own pings.
            self.offer('{"type":"pong"}')

    def offer(self, text: str) -> None:
        self._has_overflowed |= self._outbox.qsize() >= _BACKLOG
        if not self._has_overflowed:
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
            while not self._has_overflowed:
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
        for key, is_public in _LOT.rows(slug=self.scope["url_route"]["kwargs"]["slug"]):
            role = access.role_in(_visitor(self.scope), key)
            if role or is_public:
                return key, role or 0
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
