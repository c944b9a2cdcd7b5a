"""Subscribes once per lot in each web process, and fans its messages out to the sockets."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.utils import timezone

from occupancy.live.messages import group_of, note_change, states_text
from occupancy.models import Lot, Role, Slot, State
from occupancy.pipeline.states import expire_silent_cameras, locked_lot
from occupancy.public.hours import opening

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

    def dismiss(self) -> None:
        """Access has ended, so there is nothing to check."""


class Standing(NamedTuple):
    """What someone who is not a member may see of a lot."""

    is_public: bool = False
    is_open: bool = False
    until: datetime | None = None
    """When it next opens or shuts."""


class LotFeed:
    """Follows one lot's states, so that each new socket starts from a consistent snapshot."""

    def __init__(self, lot_id: int) -> None:
        self.lot_id = lot_id
        self.watchers: set[Watcher] = set()
        self._seq: int | None = None
        self._states: dict[str, str] = {}
        self._standing = Standing()
        self._task = asyncio.create_task(self._follow_forever())

    def add(self, watcher: Watcher) -> None:
        self.watchers.add(watcher)
        if self._seq is not None:
            self._offer_snapshot([watcher])
            if not (watcher.role or self._standing.is_public):
                watcher.recheck_access()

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
                seq, standing = await _settled(self.lot_id)
                if self._seq is not None and standing != self._standing:
                    events.put_nowait({"type": "standing"})
                if self._seq is not None:
                    await asyncio.sleep(_IN_TRANSIT_S)
                events.put_nowait({"type": "check", "seq": seq})
                await asyncio.sleep(CHECK_EVERY_S)

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(listen())
                tasks.create_task(check_now_and_then())
                while True:
                    await self._handle(await self._next_event(events))
        finally:
            await layer.group_discard(group, channel)

    async def _next_event(self, events: asyncio.Queue[dict[str, Any]]) -> dict[str, Any]:
        until = self._standing.until
        wait_s = (until - timezone.now()).total_seconds() if until else None
        if wait_s is None or wait_s > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    return await events.get()
        return {"type": "standing"}

    async def _handle(self, event: dict[str, Any]) -> None:
        if event["type"] == "members":
            self._offer(event["text"], event["role"])
        elif event["type"] in ("access", "standing"):
            if self._stand(await database_sync_to_async(_standing_of)(self.lot_id)):
                self._offer_snapshot([watcher for watcher in self.watchers if not watcher.role])
            if event["type"] == "access":
                self._recheck_access()
        elif event["type"] == "update" and event["seq"] - 1 == self._seq:
            note_change(self.lot_id)
            self._seq = event["seq"]
            self._states |= event["states"]
            is_for_all = self._standing.is_public and self._standing.is_open
            text = states_text("update", event["seq"], event["states"])
            self._offer(text, 0 if is_for_all else Role.VIEWER)
        elif self._seq is None or event["seq"] > self._seq:
            self._seq, self._states, standing = await _stored_states(self.lot_id)
            note_change(self.lot_id)
            self._stand(standing)
            self._offer_snapshot(self.watchers)

    def _stand(self, standing: Standing) -> bool:
        """Returns whether the public now sees something else."""
        before, self._standing = self._standing, standing
        for watcher in self.watchers:
            if not (watcher.role or standing.is_public):
                watcher.dismiss()
        return (before.is_public, before.is_open) != (standing.is_public, standing.is_open)

    def _offer_snapshot(self, watchers: Iterable[Watcher]) -> None:
        if self._seq is None:
            return
        text = public_text = states_text("snapshot", self._seq, self._states)
        if not self._standing.is_open:
            closed = dict.fromkeys(self._states, State.CLOSED.value)
            public_text = states_text("snapshot", self._seq, closed, is_open=False)
        for watcher in watchers:
            if watcher.role or self._standing.is_public:
                watcher.offer(text if watcher.role else public_text)

    def _offer(self, text: str, role: int) -> None:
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


def _standing_of(lot_id: int) -> Standing:
    return _seq_and_standing(lot_id)[1]


def _seq_and_standing(lot_id: int) -> tuple[int, Standing]:
    columns = "seq", "is_public", "listing__opening_hours", "time_zone"
    for seq, is_public, hours, zone in Lot.objects.filter(pk=lot_id).values_list(*columns):
        return seq, Standing(is_public, *opening(hours, zone, timezone.now()))
    return 0, Standing()


@database_sync_to_async
def _settled(lot_id: int) -> tuple[int, Standing]:
    expire_silent_cameras(timezone.now(), [lot_id])
    return _seq_and_standing(lot_id)


@database_sync_to_async
def _stored_states(lot_id: int) -> tuple[int, dict[str, str], Standing]:
    with locked_lot(lot_id) as lot:
        states = dict(Slot.objects.in_use().filter(lot=lot).values_list("name", "state"))
        return lot.seq, states, _standing_of(lot_id)
