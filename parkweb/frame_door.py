"""Hands pushed frames to Django whole, on a few threads of their own.

A camera on a slow link then holds no thread, and a flood of frames delays no other request.
"""

import asyncio
import io
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from a2wsgi.wsgi import build_environ
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.urls import resolve

from occupancy import metrics
from occupancy.refusals import refusal

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
_Answer = tuple[int, list[tuple[bytes, bytes]], bytes]

_PATH = "/api/v1/frames/"
# A larger frame is read only once its token has been checked.
MAX_HELD_FRAME_BYTES = 4 * 2**20
MAX_HELD_BYTES = 64 * 2**20
UPLOAD_S = 60
# A frame that has waited this long is better replaced by its camera's next one.
WAIT_S = 2
_THREADS = 3
_BUSY = refusal(503, "busy", "The server has too many frames. Send the next one.")
_TOO_SLOW = refusal(408, "too_slow", f"A frame has {UPLOAD_S} s to arrive. Send the next one.")


class _Busy(Exception):
    pass


class _ViewAlone(WSGIHandler):
    """Django without its middleware, which is for browsers."""

    def load_middleware(self, is_async: bool = False) -> None:
        view = resolve(_PATH).func
        self._middleware_chain = convert_exception_to_response(lambda sent: view(sent).render())


class FrameDoor:
    def __init__(self, inner: Callable[..., Awaitable[None]]) -> None:
        """`inner` gets every other request."""
        self._inner, self._django = inner, _ViewAlone()
        self._held_bytes = 0
        self._threads = ThreadPoolExecutor(_THREADS, "frames")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["path"] != _PATH or not 0 < _length_of(scope) <= MAX_HELD_FRAME_BYTES:
            await self._inner(scope, receive, send)
            return
        chunks: list[bytes] = []
        try:
            if not await self._read(receive, chunks):
                return
            status, headers, body = await self._answer(scope, b"".join(chunks))
        except _Busy:
            metrics.count("frames_turned_away")
            status, headers, body = _BUSY
        except TimeoutError:
            status, headers, body = _TOO_SLOW
        finally:
            self._held_bytes -= sum(map(len, chunks))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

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

    async def _answer(self, scope: Any, body: bytes) -> _Answer:
        deadline = time.monotonic() + WAIT_S
        stream: Any = io.BytesIO(body)
        loop, environ = asyncio.get_running_loop(), build_environ(scope, stream)
        return await loop.run_in_executor(self._threads, self._call_view, environ, deadline)

    def _call_view(self, environ: Any, deadline: float) -> _Answer:
        if time.monotonic() > deadline:
            raise _Busy
        response = self._django(environ, lambda *_: None)  # type: ignore[arg-type]
        with closing(response):
            body = b"".join(response)
            response["Content-Length"], response["X-Content-Type-Options"] = len(body), "nosniff"
            headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
            return response.status_code, headers, body


def _length_of(scope: Message) -> int:
    length: bytes = dict(scope["headers"]).get(b"content-length", b"")
    return int(length) if length.isdigit() else 0
