"""Subscribes once per lot in each web process, and fans its messages out to the sockets."""

import asyncio
import logging
import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.db.models import FilteredRelation, Q
from django.utils import timezone

from occupancy.compiled import Among, Argument, Compiled
from occupancy.live.messages import group_of, note_change, states_text
from occupancy.models import Lot, Role, State
from occupancy.pipeline.states import expire_silent_cameras
from occupancy.public.hours import HOURS, opening

logger = logging.getLogger(__name__)

CHECK_EVERY_S = 2.0
_RETRY_S = 1.0
# How long a committed message may be on its way before it counts as lost.
_IN_TRANSIT_S = 1.0
_CHECK_WITHIN_S = 20

_STANDINGS = Compiled(
    Lot.objects.filter(Among("pk", "lots"))
    .order_by()
    .values_list("pk", "seq", "is_public", HOURS, "time_zone")
)
# One statement sees one moment, so the states go with their number and need no lock.
_STATES = Compiled(
    Lot.objects.filter(pk=Argument("lot"))
    .annotate(slot=FilteredRelation("slots", condition=Q(slots__archived_at=None)))
    .order_by("slot__pk")
    .values_list("seq", "slot__name", "slot__state")
)


class Watcher(Protocol):
    role: int
    """0 for someone who only watches a public lot."""

    def offer(self, text: str) -> None:
        """Must not wait, so that a stalled socket slows nobody."""

    def recheck_access(self) -> None: ...

    def dismiss(self) -> None:
        """Access has ended, so there is nothing to check."""

    def abandon(self) -> None:
        """The states cannot be confirmed, so the socket must stop standing for them."""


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
        self._events: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._tasks = asyncio.create_task(self._listen()), asyncio.create_task(self._follow())

    def add(self, watcher: Watcher) -> None:
        self.watchers.add(watcher)
        if self._seq is not None:
            self._offer_snapshot([watcher])
            if not (watcher.role or self._standing.is_public):
                watcher.recheck_access()

    async def stop(self) -> None:
        """Waits until it has unsubscribed, which a stopping server would otherwise interrupt."""
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    def compare(self, seq: int, standing: Standing) -> None:
        """With what the database held a moment ago, to catch lost messages."""
        if self._seq is not None and standing != self._standing:
            self._events.put_nowait({"type": "standing"})
        if self._seq is None or seq > self._seq:
            self._events.put_nowait(_check(seq))

    def start_over(self) -> None:
        """Members' messages have no numbers, so only a snapshot says that some may be lost."""
        self._events.put_nowait(_check(math.inf))

    def abandon(self) -> None:
        self._seq = None
        for watcher in self.watchers:
            watcher.abandon()

    async def _listen(self) -> None:
        """Without Redis the feed goes on, as slowly as `compare` is called."""
        layer, group = get_channel_layer(), group_of(self.lot_id)
        while True:
            try:
                # This fails first without Redis: a failed `new_channel` leaves its queue behind.
                await layer.group_send(group, _check(0))
                await layer.group_add(group, channel := await layer.new_channel())
                try:
                    self.start_over()
                    while True:
                        self._events.put_nowait(await layer.receive(channel))
                finally:
                    with suppress(Exception):  # It must not take the place of a cancellation.
                        await layer.group_discard(group, channel)
            except Exception as error:
                logger.warning("Lost the messages of lot %s; retrying: %s", self.lot_id, error)
                await asyncio.sleep(_RETRY_S)

    async def _follow(self) -> None:
        while True:
            try:
                await self._handle(await self._next_event())
            except Exception as error:
                logger.warning("Cannot confirm the states of lot %s: %s", self.lot_id, error)
                self._standing = Standing()
                self.abandon()

    async def _next_event(self) -> dict[str, Any]:
        until = self._standing.until
        wait_s = (until - timezone.now()).total_seconds() if until else None
        if wait_s is None or wait_s > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    return await self._events.get()
        return {"type": "standing"}

    async def _handle(self, event: dict[str, Any]) -> None:
        if event["type"] == "members":
            self._offer(event["text"], event["role"])
        elif event["type"] in ("access", "standing"):
            if self._stand(await database_sync_to_async(_standing_of)(self.lot_id)):
                self._offer_snapshot([watcher for watcher in self.watchers if not watcher.role])
            if event["type"] == "access":
                for watcher in self.watchers:
                    watcher.recheck_access()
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


_feeds: dict[int, LotFeed] = {}
_checking: list[asyncio.Task[None]] = []


def watch(lot_id: int, watcher: Watcher) -> None:
    if lot_id not in _feeds:
        if not _feeds:
            _checking.append(asyncio.create_task(_check_now_and_then()))
        _feeds[lot_id] = LotFeed(lot_id)
    _feeds[lot_id].add(watcher)


async def unwatch(lot_id: int, watcher: Watcher) -> None:
    if feed := _feeds.get(lot_id):
        feed.watchers.discard(watcher)
        if not feed.watchers:
            del _feeds[lot_id]
            if not _feeds:
                _checking.pop().cancel()
            await feed.stop()


def start_over() -> None:
    for feed in _feeds.values():
        feed.start_over()


def _check(seq: float) -> dict[str, Any]:
    """An event that makes a feed read the states again, if it is behind `seq`."""
    return {"type": "check", "seq": seq}


async def _check_now_and_then() -> None:
    """One visit to the database for all lots. It expires readings even with the scheduler dead."""
    while True:
        await asyncio.sleep(CHECK_EVERY_S)
        feeds = _feeds.copy()
        try:
            settled = await asyncio.wait_for(_settled(list(feeds)), _CHECK_WITHIN_S)
        except Exception as error:
            logger.warning("Cannot confirm the states of any lot: %r", error)
            for feed in feeds.values():
                feed.abandon()
            continue
        await asyncio.sleep(_IN_TRANSIT_S)
        for key, feed in feeds.items():
            feed.compare(*settled.get(key, (0, Standing())))


def _standing_of(lot_id: int) -> Standing:
    return _seqs_and_standings([lot_id]).get(lot_id, (0, Standing()))[1]


def _seqs_and_standings(lot_ids: Collection[int]) -> dict[int, tuple[int, Standing]]:
    now = timezone.now()
    return {
        key: (seq, Standing(is_public, *opening(hours, zone, now)))
        for key, seq, is_public, hours, zone in _STANDINGS.rows(lots=lot_ids)
    }


@database_sync_to_async
def _settled(lot_ids: list[int]) -> dict[int, tuple[int, Standing]]:
    expire_silent_cameras(timezone.now(), lot_ids)
    return _seqs_and_standings(lot_ids)


@database_sync_to_async
def _stored_states(lot_id: int) -> tuple[int, dict[str, str], Standing]:
    expire_silent_cameras(timezone.now(), [lot_id])
    if not (rows := _STATES.rows(lot=lot_id)):
        return 0, {}, Standing()
    states = {name: state for _, name, state in rows if name is not None}
    return rows[0][0], states, _standing_of(lot_id)
