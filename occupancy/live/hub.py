"""Subscribes once per lot in each web process, and fans its messages out to the sockets."""

import asyncio
import logging
from typing import Any, Protocol

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.utils import timezone

from occupancy.live.messages import group_of, states_text
from occupancy.models import Lot, Slot
from occupancy.pipeline.states import expire_silent_cameras, locked_lot

logger = logging.getLogger(__name__)

CHECK_EVERY_S = 2.0
_RETRY_S = 1.0
# How long a committed message may be on its way before it counts as lost.
_IN_TRANSIT_S = 1.0


class Watcher(Protocol):
    role: int
    """0 for someone who only watches a public lot."""

    def offer(self, text: str) -> None:
        """Must not wait, so that a stalled socket slows nobody."""

    def recheck_access(self) -> None: ...


class LotFeed:
    """Follows one lot's states, so that each new socket starts from a consistent snapshot."""

    def __init__(self, lot_id: int) -> None:
        self.lot_id = lot_id
        self.watchers: set[Watcher] = set()
        self._seq: int | None = None
        self._states: dict[str, str] = {}
        self._task = asyncio.create_task(self._follow_forever())

    def add(self, watcher: Watcher) -> None:
        self.watchers.add(watcher)
        if self._seq is not None:
            watcher.offer(states_text("snapshot", self._seq, self._states))

    def stop(self) -> None:
        self._task.cancel()

    async def _follow_forever(self) -> None:
        while True:
            try:
                await self._follow()
            except Exception:
                logger.warning("Lost the messages of lot %s; retrying", self.lot_id, exc_info=True)
                self._recheck_access()
                await asyncio.sleep(_RETRY_S)

    async def _follow(self) -> None:
        layer, group = get_channel_layer(), group_of(self.lot_id)
        channel = await layer.new_channel()
        await layer.group_add(group, channel)
        events: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

        async def listen() -> None:
            while True:
                events.put_nowait(await layer.receive(channel))

        async def check_now_and_then() -> None:
            # Catches lost messages, and expires readings even with the scheduler dead.
            while True:
                seq = await _settled_seq(self.lot_id)
                if self._seq is not None:
                    await asyncio.sleep(_IN_TRANSIT_S)
                events.put_nowait({"type": "check", "seq": seq})
                await asyncio.sleep(CHECK_EVERY_S)

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(listen())
                tasks.create_task(check_now_and_then())
                while True:
                    await self._handle(await events.get())
        finally:
            await layer.group_discard(group, channel)

    async def _handle(self, event: dict[str, Any]) -> None:
        if event["type"] == "members":
            self._offer(event["text"], event["role"])
        elif event["type"] == "access":
            self._recheck_access()
        elif event["type"] == "update" and event["seq"] - 1 == self._seq:
            self._seq = event["seq"]
            self._states |= event["states"]
            self._offer(states_text("update", event["seq"], event["states"]))
        elif self._seq is None or event["seq"] > self._seq:
            seq, self._states = await _stored_states(self.lot_id)
            self._seq = seq
            self._offer(states_text("snapshot", seq, self._states))

    def _offer(self, text: str, role: int = 0) -> None:
        for watcher in self.watchers:
            if watcher.role >= role:
                watcher.offer(text)

    def _recheck_access(self) -> None:
        for watcher in self.watchers:
            watcher.recheck_access()


_feeds: dict[int, LotFeed] = {}


def watch(lot_id: int, watcher: Watcher) -> None:
    if lot_id not in _feeds:
        _feeds[lot_id] = LotFeed(lot_id)
    _feeds[lot_id].add(watcher)


def unwatch(lot_id: int, watcher: Watcher) -> None:
    if feed := _feeds.get(lot_id):
        feed.watchers.discard(watcher)
        if not feed.watchers:
            _feeds.pop(lot_id).stop()


@database_sync_to_async
def _settled_seq(lot_id: int) -> int:
    expire_silent_cameras(timezone.now(), [lot_id])
    return Lot.objects.values_list("seq", flat=True).get(pk=lot_id)


@database_sync_to_async
def _stored_states(lot_id: int) -> tuple[int, dict[str, str]]:
    with locked_lot(lot_id) as lot:
        return lot.seq, dict(Slot.objects.in_use().filter(lot=lot).values_list("name", "state"))
