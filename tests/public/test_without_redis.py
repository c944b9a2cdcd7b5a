from contextlib import ExitStack

import httpx
import pytest
from redis import Redis
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import lot
from tests.support.processes import Parkweb, eventually, postgresql, redis
from tests.support.site import Site, next_message


def test_a_second_web_process_follows_a_lot_and_drops_it_with_redis_down(tmp_path):
    with ExitStack() as processes:
        environment = {
            "DATABASE_URL": processes.enter_context(postgresql()),
            "REDIS_URL": processes.enter_context(redis(tmp_path)),
        }
        site = Site(tmp_path, processes, environment)
        url = processes.enter_context(Parkweb(tmp_path, "serve", "--port", 0, **environment)).url
        second = processes.enter_context(httpx.Client(base_url=f"{url}/api/v1", trust_env=False))
        push = site.add_lot("north", is_public=True)
        assert second.get("/lots/north/availability/").json()["unknown"] == 12
        push(lot.frame())
        eventually(lambda: second.get("/lots/north/availability/").json()["free"] == 7)

        with connect(f"{url.replace('http', 'ws')}/ws/lots/north/", proxy=None) as socket:
            next_message(socket, "snapshot")
            Redis.from_url(environment["REDIS_URL"]).shutdown(nosave=True)
            site.call("PATCH", "lots/north/listing", {"latitude": 1, "longitude": 2})
            (listed,) = second.get("/lots/?near=1,2&min_free=7").json()["results"]
            assert second.get("/lots/north/availability/").json() == listed["availability"]
            site.call("PATCH", "lots/north", {"is_public": False})
            assert second.get("/lots/north/availability/").status_code == 404
            assert second.get("/feeds/parkapi/").json()["lots"] == []
            with pytest.raises(ConnectionClosed, match="4403"):
                next_message(socket, "update")
