"""Limits of rates, sockets, captures and the door that pushed frames wait at."""

import asyncio
import json
import threading
from collections import Counter
from types import SimpleNamespace
from unittest import mock

from django.contrib.auth.models import User
from django.core.cache import caches
from django.http import HttpResponse
from rest_framework.test import APIClient
from websockets.exceptions import ConnectionClosed

from occupancy import sign_in_limits
from occupancy.fetching import rtsp_frames
from occupancy.fetching.addresses import Target
from occupancy.fetching.http_frames import fetch_http_frame
from occupancy.fetching.outcomes import CaptureFailed
from occupancy.live.consumers import LotConsumer
from occupancy.models import Delivery, Invitation, Webhook
from occupancy.public.gateway import PublicGateway
from parkweb import frame_door
from parkweb.frame_door import FrameDoor
from tests.access.probing import Probes, Refused, capped_memory, taken
from tests.access.rules import MANAGE, PHRASE
from tests.support.cameras import http_camera
from tests.support.site import next_message

PROBES = Probes()
MB = 2**20


async def accepting(scope, receive, send):
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": b""})


async def ask(application, scope, receive=None):
    sent = []

    async def send(message):
        sent.append(message)

    await application(scope, receive, send)
    if sent[0]["status"] >= 400:
        raise Refused(f"{sent[0]['status']} {json.loads(sent[1]['body'])['detail']}")


def push(door, size=1, arrival=None):
    """The body comes at once, but its end only when `arrival` is set."""
    chunks = [bytes(size)]

    async def receive():
        if chunks:
            return {"type": "http.request", "body": chunks.pop(), "more_body": True}
        if arrival:
            await arrival.wait()
        return {"type": "http.request", "body": b""}

    scope = {"path": "/api/v1/frames/", "headers": [(b"content-length", b"%d" % size)]}
    scope |= {"method": "POST", "query_string": b"", "http_version": "1.1"}
    return asyncio.ensure_future(ask(door, scope, receive))


async def pass_time(seconds=0):
    """The loop's clock stands still but for this."""
    loop = asyncio.get_running_loop()
    for step in (0, seconds):
        now = loop.time() + step
        loop.time = lambda now=now: now
        for _ in range(20):
            await asyncio.sleep(0)


def new_door(view=lambda: None):
    async def inner(scope, receive, send):
        raise Refused("passed on unread")

    door = FrameDoor(inner)
    door._django = lambda *_: view() or HttpResponse()
    return door


def at_the_door(row, cause):
    def register(probe):
        async def on_a_still_clock(number):
            await pass_time()
            await probe(number)

        PROBES.of(f"A pushed frame: {row}", cause)(lambda n: asyncio.run(on_a_still_clock(n)))

    return register


@at_the_door("Size that is held for its turn", "passed on unread")
async def _(size):
    await push(new_door(), size)


@at_the_door("Size of all those held", "503 .*too many frames")
async def _(size):
    door, arrival = new_door(), asyncio.Event()
    pushes = [push(door, min(4 * MB, size - at), arrival) for at in range(0, size, 4 * MB)]
    await pass_time()
    arrival.set()
    await asyncio.gather(*pushes)


@at_the_door("Seconds to arrive", "408 .*60 s to arrive")
async def _(seconds):
    pushed = push(new_door(), arrival=(arrival := asyncio.Event()))
    await pass_time(seconds - 0.01)
    arrival.set()
    await pushed


async def behind(others, seconds):
    """Pushes a frame while the others are being taken in, which takes that long."""
    entered, done, loop = [], threading.Event(), asyncio.get_running_loop()

    def slow_view():
        entered.append(True)
        done.wait(30)

    door = new_door(slow_view)
    with mock.patch.object(frame_door, "time", SimpleNamespace(monotonic=lambda: loop.time())):
        pushes = [push(door) for _ in range(others + 1)]
        while len(entered) < min(len(pushes), door._threads._max_workers):
            await pass_time()
        await pass_time(seconds)
        done.set()
        await asyncio.gather(*pushes)


at_the_door("Taken in at once", "503")(lambda count: behind(count - 1, 10))
at_the_door("Seconds of waiting", "503")(lambda seconds: behind(3, seconds - 0.01))


@PROBES.of("A rate: Public requests a minute", "429 The limit is 600 requests a minute")
def _(count, settings):
    settings.PUBLIC_CACHE_MB = 0
    scope = {"path": "/api/v1/lots/", "method": "GET", "headers": [], "client": ("127.0.0.1", 1)}

    async def ask_often(gateway):
        for _ in range(count):
            await ask(gateway, scope)

    asyncio.run(ask_often(PublicGateway(accepting)))


@PROBES.of("A rate: Tests a minute", "429 At most 5 tests")
def _(count, installed, admin):
    """They are queued, and no worker sends them."""
    Delivery.objects.all().delete()
    webhook = Webhook.objects.create(lot=installed.lot, url="https://hooks.test/")
    for _ in range(count):
        taken(admin.post(f"{installed.api}/webhooks/{webhook.pk}/test/"))


@PROBES.of("A rate: Invitation emails a day", "429 At most 100 invitations")
def _(count, installed, admin, settings):
    """Withdrawing them makes no room for more."""
    settings.SMTP_HOST = "127.0.0.1"
    Delivery.objects.all().delete()
    invitation = {"role": "viewer", "email": "kim@people.test"}
    for _ in range(count):
        taken(admin.post(f"{installed.api}/invitations/", invitation, "json"))
        Invitation.objects.all().delete()


@PROBES.of("A rate: Confirmation emails a day", "429 At most 5 confirmations")
def _(count, admin, settings):
    settings.SMTP_HOST = "127.0.0.1"
    Delivery.objects.all().delete()
    for number in range(count):
        taken(admin.patch(f"{MANAGE}notifications/", {"email": f"{number}@people.test"}, "json"))


def mistype(usernames, monkeypatch):
    caches["rate_limits"].clear()
    monkeypatch.setattr(sign_in_limits, "time", SimpleNamespace(time=lambda: 0))
    forms = ({"username": name, "password": "mistyped"} for name in usernames)
    statuses = Counter(APIClient().post("/accounts/login/", form).status_code for form in forms)
    if statuses[429]:
        raise Refused(f"{statuses[200]} were tried")


@PROBES.of("A rate: Wrong passwords in all", "30 were tried")
def _(count, installed, monkeypatch):
    mistype(map(str, range(count)), monkeypatch)


@PROBES.of("A rate: Wrong passwords at one account", "429 Too many wrong passwords")
def _(count, admin, monkeypatch):
    mistype([User.objects.get().username] * (count - 1), monkeypatch)
    answer = admin.put(MANAGE + "password/", {"old_password": "x", "new_password": PHRASE}, "json")
    assert (
        "old_password" in (answer if answer.status_code == 400 else taken(answer)).json()["fields"]
    )


@PROBES.of("A capture: Redirects", "keeps redirecting")
def _(count):
    with http_camera() as camera:
        try:
            fetch_http_frame(Target(camera.url + "/redirect?to=" * count + "/snapshot"))
        except CaptureFailed as error:
            raise Refused(error) from None


@PROBES.of("A capture: RTSP data without a keyframe", "64 MB without a whole keyframe")
def _(size):
    tunnel = SimpleNamespace(_received=0, is_playing=True, failure=None)
    for at in range(0, size, MB):
        rtsp_frames._Tunnel._inspect(tunnel, bytes(min(MB, size - at)))
    if tunnel.failure:
        raise Refused(tunnel.failure)


@PROBES.of("A socket: Messages waiting for a client", "4408")
def _(count):
    async def drain():
        consumer, ended = LotConsumer(), asyncio.Future()

        async def base_send(event):
            if event["type"] == "websocket.close" or event["text"] == "1":
                ended.set_result(event.get("code"))

        consumer.base_send, consumer._outbox = base_send, asyncio.Queue()
        for left in range(count, 0, -1):
            consumer.offer(str(left))
        writing = asyncio.create_task(consumer._write())
        return await ended, writing.cancel()

    if code := asyncio.run(drain())[0]:
        raise Refused(code)


@PROBES.of("A socket: Size of a client's message", "1009")
def _(size, site):
    site.call("POST", "lots", {"slug": (slug := f"lot-{size}"), "name": "Sockets"})
    with capped_memory(site.server.popen.pid), site.socket(slug, site.token) as socket:
        try:
            socket.send("x" * size)
            socket.send("ping")
            next_message(socket, "pong")
        except ConnectionClosed as closed:
            raise Refused(closed) from None
