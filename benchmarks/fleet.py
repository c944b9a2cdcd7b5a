"""A fleet of push cameras that replay real frames, and the sockets that watch their lots."""

import asyncio
import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import orjson
from websockets.asyncio.client import connect

from benchmarks.common import UFPR05_DAYS, outlines_of, ufpr05
from occupancy.vision.layout import Layout, parse_layout

SLOTS = 50
CAMERAS_A_LOT = 10


@dataclass
class Sender:
    lot: str
    viewpoint: int
    token: str
    next_frame: int
    unanswered: deque[float] = field(default_factory=deque)
    """When each frame left that no socket has told of yet."""


@dataclass
class Tally:
    sent: int = 0
    refused: int = 0
    state_changes: int = 0
    delays_s: list[float] = field(default_factory=list)


class Footage:
    """UFPR05's two days. Its 40 outlines repeat up to 50."""

    def __init__(self, data: Path) -> None:
        labelled = ufpr05(data, *UFPR05_DAYS)
        self.frames = [frame.read() for frame in labelled]
        self._polygons = outlines_of(labelled[0]).polygons

    def layout(self, prefix: str) -> Layout:
        polygons = (self._polygons * 2)[:SLOTS]
        slots = [{"id": f"{prefix}-{n}", "polygon": p.tolist()} for n, p in enumerate(polygons)]
        return parse_layout({"slots": slots})

    def at(self, step: int) -> bytes:
        """Forwards, then backwards, so that the series has no seam."""
        last = len(self.frames) - 1
        frame = self.frames[abs((step + last) % (2 * last) - last)]
        # A comment makes each one a new file, since the server stores identical ones once.
        return frame[:2] + b"\xff\xfe\x00\x0a" + secrets.token_bytes(8) + frame[2:]


def install(footage: Footage, cameras: int, interval_s: float) -> list[Sender]:
    """Straight into the database that Django is set up on."""
    from django.db import connection, transaction

    from occupancy import access, editing
    from occupancy.models import Lot

    senders, rng = [], np.random.default_rng(0)
    for number in range(cameras):
        with transaction.atomic():
            slug = f"lot-{number // CAMERAS_A_LOT}"
            lot, _ = Lot.objects.get_or_create(slug=slug, name=slug, is_public=True)
            token, digest = access.new_token("pwc")
            camera = editing.add_camera(
                lot, name=f"Camera {number}", interval_s=interval_s, token_digest=digest
            )
            viewpoint = camera.viewpoints.get()
            editing.apply_layout(viewpoint, footage.layout(f"C{number}"))
        senders.append(Sender(slug, viewpoint.pk, token, int(rng.integers(len(footage.frames)))))
    connection.close()
    return senders


class Fleet:
    def __init__(self, url: str, token: str, footage: Footage, senders: list[Sender]) -> None:
        self._address, self._token, self._footage = urlsplit(url), token, footage
        self.senders = {sender.viewpoint: sender for sender in senders}
        self.tally = Tally()
        self._pushes: set[asyncio.Task[None]] = set()

    async def watch(self, lot: str) -> None:
        """A manager's open map, which is told of every frame that has been read."""
        address = f"ws://{self._address.netloc}/ws/lots/{lot}/"
        headers = {"Authorization": f"Bearer {self._token}"}
        async with connect(address, additional_headers=headers, proxy=None, open_timeout=120) as ws:
            async for text in ws:
                message = orjson.loads(text)
                if message["type"] == "update":
                    self.tally.state_changes += len(message["slots"])
                elif message["type"] == "frame" and (
                    waiting := self.senders[message["viewpoint"]].unanswered
                ):
                    # From the oldest, so that a dropped frame counts as the delay that it causes.
                    self.tally.delays_s.append(time.perf_counter() - waiting[0])
                    waiting.clear()

    async def send(self, interval_s: float, duration_s: float) -> Tally:
        """Each camera keeps its own random phase, whether or not the server keeps up."""
        self.tally, start = Tally(), time.perf_counter()
        phases = np.random.default_rng(1).random(len(self.senders)).tolist()
        in_turn = sorted(zip(phases, self.senders.values(), strict=True), key=lambda each: each[0])
        for turn in range(int(np.ceil(duration_s / interval_s))):
            for phase, sender in in_turn:
                if (due_s := (turn + phase) * interval_s) < duration_s:
                    await asyncio.sleep(start + due_s - time.perf_counter())
                    self._pushes.add(push := asyncio.create_task(self._push(sender)))
                    push.add_done_callback(self._pushes.discard)
        return self.tally

    async def drain(self, timeout_s: float) -> int:
        """Waits for the frames on their way, and returns how many never arrived."""
        deadline = time.perf_counter() + timeout_s
        while (lost := sum(len(s.unanswered) for s in self.senders.values())) and (
            time.perf_counter() < deadline
        ):
            await asyncio.sleep(0.05)
        for sender in self.senders.values():
            sender.unanswered.clear()
        return lost

    async def _push(self, sender: Sender) -> None:
        """On a new connection, as a camera's would be."""
        frame = self._footage.at(sender.next_frame)
        sender.next_frame += 1
        sender.unanswered.append(time.perf_counter())
        self.tally.sent += 1
        reader, writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        head = (
            f"POST /api/v1/frames/ HTTP/1.1\r\nHost: {self._address.netloc}\r\n"
            f"Authorization: Bearer {sender.token}\r\nContent-Type: image/jpeg\r\n"
            f"Content-Length: {len(frame)}\r\nConnection: close\r\n\r\n"
        )
        writer.write(head.encode() + frame)
        if not (await reader.read()).startswith(b"HTTP/1.1 202"):
            self.tally.refused += 1
        writer.close()
