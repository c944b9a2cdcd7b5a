import asyncio
import json
import threading
from datetime import timedelta

import pytest
from asgiref.sync import sync_to_async
from django.utils import timezone

from occupancy import access
from occupancy.live import hub, messages
from occupancy.live.consumers import TOO_SLOW
from occupancy.models import Listing
from occupancy.pipeline.states import locked_lot
from occupancy.public.hours import Opening
from parkweb.asgi import application
from tests.public.conftest import hours_from_now

pytestmark = pytest.mark.django_db(transaction=True)


class Socket:
    """A client that takes each message only when asked to."""

    def __init__(self, token=None):
        self._sent, self._received = asyncio.Queue(), asyncio.Queue(1)
        headers = [(b"authorization", f"Bearer {token}".encode())] if token else []
        self._scope = {"type": "websocket", "path": "/ws/lots/main/", "headers": headers}

    async def __aenter__(self):
        self._sent.put_nowait({"type": "websocket.connect"})
        self._task = asyncio.create_task(
            application(self._scope, self._sent.get, self._received.put)
        )
        assert (await self.next())["type"] == "websocket.accept"
        return self

    async def __aexit__(self, *error):
        self._sent.put_nowait({"type": "websocket.disconnect", "code": 1000})
        await self._task

    def say(self, text):
        self._sent.put_nowait({"type": "websocket.receive", "text": text})

    async def next(self):
        event = await asyncio.wait_for(self._received.get(), 30)
        return json.loads(event["text"]) if "text" in event else event


def states(message):
    return {slot["state"] for slot in message["slots"]}


@sync_to_async
def announce(public, state="free"):
    with locked_lot(public.lot.pk) as lot:
        messages.send_update(lot, {"A1": state})


def test_a_shut_lot_is_closed_to_the_public_but_not_to_members(public, admin):
    Listing.objects.update(opening_hours=hours_from_now(2, 3))
    token, digest = access.new_token("pwu")
    public.lot.memberships.get().user.api_tokens.create(digest=digest)

    async def watch():
        async with Socket() as anyone, Socket(token) as member:
            shut = await anyone.next()
            assert (states(shut), shut["is_open"]) == ({"closed"}, False)
            assert states(await member.next()) == {"free", "occupied"}
            await announce(public)
            assert (await member.next())["type"] == "update"
            always = {"opening_hours": None}
            await sync_to_async(admin.patch)(f"{public.api}/listing/", always, format="json")
            opened = await anyone.next()
            assert (opened["type"], opened["seq"]) == ("snapshot", shut["seq"] + 1)
            assert states(opened) == {"free", "occupied"}

    asyncio.run(watch())


def test_the_public_is_told_at_closing_time(public, monkeypatch):
    closing = []

    def shuts_soon(hours, zone, now):
        closing.append(timezone.now() + timedelta(seconds=0.5))
        return Opening(True, closing[0]) if now < closing[0] else Opening(False, None)

    monkeypatch.setattr(hub, "opening", shuts_soon)
    monkeypatch.setattr(hub, "CHECK_EVERY_S", 600)

    async def watch():
        async with Socket() as anyone:
            while states(await anyone.next()) != {"closed"}:
                pass
            assert timezone.now() >= closing[0]

    asyncio.run(watch())


def test_a_stalled_client_holds_up_nobody_and_is_dropped(public):
    async def watch():
        async with Socket() as stalled, Socket() as quick:
            first = (await quick.next())["seq"]
            for number in range(1, 270):
                await announce(public)
                assert (await quick.next())["seq"] == first + number
            while (message := await stalled.next())["type"] != "websocket.close":
                pass
            assert message["code"] == TOO_SLOW

    asyncio.run(watch())


def test_a_burst_past_the_backlog_closes_the_socket_rather_than_leave_a_gap(public):
    async def watch():
        async with Socket() as socket:
            await socket.next()
            (watcher,) = hub._feeds[public.lot.pk].watchers
            for _ in range(300):
                watcher.offer('{"type": "frame"}')
            while (message := await socket.next())["type"] != "websocket.close":
                pass
            assert message["code"] == TOO_SLOW

    asyncio.run(watch())


def test_a_ping_is_answered_while_a_query_is_slow(public):
    async def watch():
        async with Socket() as socket:
            await socket.next()
            slow_query = asyncio.create_task(sync_to_async((done := threading.Event()).wait)())
            await asyncio.sleep(0)
            try:
                socket.say("ping")
                assert await socket.next() == {"type": "pong"}
            finally:
                done.set()
                await slow_query

    asyncio.run(watch())


def test_a_snapshot_waits_for_no_writer_and_leaves_out_archived_slots(public):
    async def snapshot():
        async with Socket() as socket:
            return await socket.next()

    public.lot.slots.update(archived_at=timezone.now())
    with locked_lot(public.lot.pk) as lot:
        assert asyncio.run(snapshot()) == {"type": "snapshot", "seq": lot.seq, "slots": []}
