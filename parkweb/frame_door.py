"""Lets pushed frames through to Django's few threads, whole and a few at a time.

A camera on a slow link then holds no thread, and a flood of frames leaves threads for people.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import orjson

from occupancy import metrics

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[..., Awaitable[None]]

_PATH = "/api/v1/frames/"
# A larger frame is read only once its token has been checked.
MAX_HELD_FRAME_BYTES = 4 * 2**20
MAX_HELD_BYTES = 64 * 2**20
UPLOAD_S = 60
# A frame that has waited this long is better replaced by its camera's next one.
WAIT_S = 2
_AT_ONCE = 3


class _Busy(Exception):
    pass


class FrameDoor:
    def __init__(self, inner: Application) -> None:
        self._inner = inner
        self._held_bytes = 0
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["path"] != _PATH or not 0 < _length_of(scope) <= MAX_HELD_FRAME_BYTES:
            return await self._inner(scope, receive, send)
        chunks: list[bytes] = []
        try:
            if await self._read(receive, chunks):
                await self._pass_on(scope, b"".join(chunks), send)
        except _Busy:
            metrics.count("frames_turned_away")
            await _refuse(send, 503, "busy", "The server has more frames than it can take.")
        except TimeoutError:
            await _refuse(send, 408, "too_slow", f"A frame must arrive within {UPLOAD_S} s.")
        finally:
            self._held_bytes -= sum(map(len, chunks))
        return None

    async def _read(self, receive: Receive, chunks: list[bytes]) -> bool:
        """Whether the whole body arrived."""
        async with asyncio.timeout(UPLOAD_S):
            while (message := await receive())["type"] == "http.request":
                chunks.append(message["body"])
                self._held_bytes += len(message["body"])
                if self._held_bytes > MAX_HELD_BYTES:
                    raise _Busy
                if not message.get("more_body"):
                    return True
        return False

    async def _pass_on(self, scope: Message, body: bytes, send: Send) -> None:
        async def whole_body() -> Message:
            return {"type": "http.request", "body": body}

        try:
            async with asyncio.timeout(WAIT_S):
                await self._turns.acquire()
        except TimeoutError:
            raise _Busy from None
        try:
            await self._inner(scope, whole_body, send)
        finally:
            self._turns.release()


def _length_of(scope: Message) -> int:
    length: bytes = dict(scope["headers"]).get(b"content-length", b"")
    return int(length) if length.isdigit() else 0


async def _refuse(send: Send, status: int, code: str, detail: str) -> None:
    body = orjson.dumps({"detail": f"{detail} Send the next one.", "code": code})
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
