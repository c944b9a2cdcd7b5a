"""Walks every socket route as everybody. tests/desk has the other ways of losing access."""

import asyncio
import json
import re
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from asgiref.sync import sync_to_async
from django.conf import settings
from django.utils import timezone

from occupancy import access
from occupancy.live import consumers, messages
from occupancy.models import ApiToken, Lot, Role
from parkweb.asgi import application
from tests.access.rules import MESSAGES, PEOPLE, SOCKETS
from tests.access.world import client_for, person
from tests.support import lot
from tests.support.platform import Installed
from training.jobs.dispatch import announce
from training.models import TrainingRun

pytestmark = pytest.mark.django_db(transaction=True)


class Socket:
    def __init__(self):
        self.sent, self.received = asyncio.Queue(), asyncio.Queue()

    async def next(self):
        """The next message's type, or the code that the socket closed with."""
        event = await asyncio.wait_for(self.received.get(), 30)
        if "text" in event:
            return json.loads(event["text"])["type"]
        return "accept" if event["type"] == "websocket.accept" else event.get("code") or "refused"

    async def until(self, last):
        seen = [await self.next()]
        while seen[-1] != last:
            seen.append(await self.next())
        return set(seen)


@asynccontextmanager
async def opened(headers, path="/ws/lots/main/"):
    socket, given = Socket(), {"host": "parking.test"} | headers
    pairs = [(name.encode(), value.encode()) for name, value in given.items()]
    scope = {"type": "websocket", "path": path, "headers": pairs}
    socket.sent.put_nowait({"type": "websocket.connect"})
    task = asyncio.create_task(application(scope, socket.sent.get, socket.received.put))
    try:
        yield socket
    finally:
        socket.sent.put_nowait({"type": "websocket.disconnect", "code": 1000})
        await task


def is_let_in(headers, path="/ws/lots/main/"):
    async def knock():
        async with opened(headers, path) as socket:
            return await socket.next() == "accept"

    return asyncio.run(knock())


@pytest.fixture
def credentials(installed):
    """By person: the headers of their browser, and of their script."""
    people = [person(role.label, installed.lot, role) for role in Role]
    people += [person("outsider", Installed("other").lot, Role.ADMIN), person("site_admin")]
    found = {"anonymous": ({}, {"authorization": "Bearer pwu_guess"})}
    for user in people:
        token, digest = access.new_token("pwu")
        user.api_tokens.create(digest=digest)
        cookie = client_for(user).cookies[settings.SESSION_COOKIE_NAME]
        browser = {"cookie": f"{cookie.key}={cookie.value}", "origin": "https://parking.test"}
        found[user.username] = browser, {"authorization": f"Bearer {token}"}
    return found


def test_each_socket_route_needs_its_role_and_a_cookie_counts_only_from_this_site(credentials):
    routes = application.application_mapping["websocket"].routes
    assert [str(route.pattern) for route in routes] == list(SOCKETS)
    for route, least in SOCKETS.items():
        path = "/" + route.replace("<slug:slug>", "main")
        for who in PEOPLE:
            may = bool(least) and PEOPLE.index(who) >= PEOPLE.index(least)
            assert [is_let_in(way, path) for way in credentials[who]] == [may, may], (route, who)
    browser = credentials["site_admin"][0]
    for host in ("else.test", "parking.test.else.test", "a.parking.test", "parking.test:8000"):
        assert not is_let_in(browser | {"origin": f"https://{host}"}), host
    assert not is_let_in(browser | {"origin": "null"})


def test_every_type_of_message_has_a_rule():
    manual = Path("docs/api.md").read_text() + Path("docs/public-api.md").read_text()
    documented = re.findall(r'\{"type": "(\w+)"', manual)
    assert set(documented) == {*MESSAGES, "pong"}


def test_on_a_public_lot_each_gets_only_their_messages(installed, credentials):
    Lot.objects.update(is_public=True)
    elsewhere = credentials["admin"][0] | {"origin": "https://else.test"}
    watchers = [(who, credentials[who][0]) for who in PEOPLE] + [("anonymous", elsewhere)]

    @sync_to_async
    def cause_messages():
        announce(TrainingRun.objects.create(lot=installed.lot))
        for kind in ("alert", "vehicles", "calibration"):
            messages.send_to_members(installed.lot.pk, {"type": kind})
        installed.show(lot.frame())
        messages.send_to_members(installed.lot.pk, {"type": "end"}, Everyone)

    async def watch():
        async with AsyncExitStack() as stack:
            sockets = [await stack.enter_async_context(opened(way)) for _, way in watchers]
            for socket in sockets:
                await socket.until("snapshot")
            await cause_messages()
            return [await socket.until("end") - {"end", "snapshot"} for socket in sockets]

    for (who, _), seen in zip(watchers, asyncio.run(watch()), strict=True):
        allowed = {k for k, least in MESSAGES.items() if PEOPLE.index(who) >= PEOPLE.index(least)}
        assert seen == allowed - {"snapshot"}, who


class Everyone:
    """A role below the lowest."""

    value = 0


def test_a_socket_follows_a_lowered_role_an_expiry_and_the_lots_deletion(
    installed, credentials, client_of, monkeypatch
):
    site_admin = client_of("site_admin")
    member = installed.lot.memberships.get(user__username="admin").pk
    run = TrainingRun.objects.create(lot=installed.lot)

    @sync_to_async
    def tell_admins():
        announce(run)
        messages.send_to_members(installed.lot.pk, {"type": "end"})

    async def watch():
        async with opened(credentials["admin"][0]) as socket:
            await socket.until("snapshot")
            lowering = f"{installed.api}/members/{member}/", {"role": "viewer"}, "json"
            await sync_to_async(site_admin.patch)(*lowering)
            async with asyncio.timeout(15):  # Sooner than the recheck by the clock.
                while await tell_admins() or "job" in await socket.until("end"):
                    pass
            with monkeypatch.context() as patch:
                patch.setattr(consumers, "_RECHECK_MEMBERS_S", 0.05)
                async with opened(credentials["viewer"][1]) as script:
                    await script.until("snapshot")
                    await ApiToken.objects.aupdate(expires_at=timezone.now() - timedelta(seconds=1))
                    await script.until(consumers.ACCESS_ENDED)
            await sync_to_async(site_admin.delete)(f"{installed.api}/")
            await socket.until(consumers.ACCESS_ENDED)

    asyncio.run(watch())
