"""What the channel layers would do to a lot's messages if left at their defaults."""

import asyncio
import time

import pytest
from asgiref.sync import sync_to_async
from channels.layers import get_channel_layer
from redis import Redis

from occupancy.live import messages
from parkweb.redis_layer import ThreadSafeRedisLayer
from tests.public.test_sockets import Socket, announce
from tests.support.processes import redis

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def redis_url(tmp_path):
    with redis(tmp_path) as url:
        yield url


def test_a_lot_watched_for_days_still_gets_its_updates(public, monkeypatch):
    async def watch():
        async with Socket() as socket:
            await socket.next()
            for channels in get_channel_layer().groups.values():
                channels |= dict.fromkeys(channels, time.time() - 400 * 86400)
            await announce(public)
            assert (await socket.next())["type"] == "update"

    asyncio.run(watch())


def test_a_burst_reaches_a_busy_server_whole_and_in_order():
    async def burst():
        layer = get_channel_layer()
        await layer.group_add("burst", channel := await layer.new_channel())
        for number in range(500):
            await layer.group_send("burst", {"number": number})
        await layer.group_discard("burst", channel)
        async with asyncio.timeout(30):
            return [(await layer.receive(channel))["number"] for _ in range(500)]

    assert asyncio.run(burst()) == list(range(500))


def test_installations_in_two_databases_of_one_redis_hear_only_themselves(redis_url):
    ours, theirs = (
        ThreadSafeRedisLayer(hosts=[{"address": f"{redis_url[:-1]}{number}"}], prefix="parkweb")
        for number in (0, 1)
    )

    async def first_heard():
        await ours.group_add("lot.1", channel := await ours.new_channel())
        heard = asyncio.create_task(ours.receive(channel))
        while not heard.done():
            await theirs.group_send("lot.1", {"from": "theirs"})
            await asyncio.sleep(0.01)
            await ours.group_send("lot.1", {"from": "ours"})
        return heard.result()

    assert asyncio.run(first_heard()) == {"from": "ours"}


def test_sockets_get_a_snapshot_once_a_lost_link_to_redis_is_back(public, redis_url, settings):
    config = {"hosts": [{"address": redis_url}], "prefix": "parkweb"}
    settings.CHANNEL_LAYERS = {
        "default": {"BACKEND": "parkweb.redis_layer.ThreadSafeRedisLayer", "CONFIG": config}
    }
    group = messages.group_of(public.lot.pk)

    async def watch():
        async with Socket() as socket:
            first = await socket.next()
            with Redis.from_url(redis_url) as client:
                assert await sync_to_async(client.client_kill_filter)(_type="pubsub") == 1
            assert await socket.next() == first
            update = {"type": "update", "seq": first["seq"] + 1, "states": {"A1": "free"}}
            await get_channel_layer().group_send(group, update)
            assert (await socket.next())["type"] == "update"

    asyncio.run(watch())
