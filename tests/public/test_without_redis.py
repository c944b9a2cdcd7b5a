import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import lot
from tests.support.processes import Parkweb, eventually
from tests.support.site import next_message, running_site


def test_a_second_web_process_follows_a_lot_and_drops_it_with_redis_down(tmp_path):
    with (
        running_site(tmp_path, "production") as site,
        Parkweb(tmp_path, "serve", "--port", 0, **site.environment) as web,
        httpx.Client(base_url=f"{web.url}/api/v1", trust_env=False) as second,
    ):
        push = site.add_lot("north", is_public=True)
        assert second.get("/lots/north/availability/").json()["unknown"] == 12
        push(lot.frame())
        eventually(lambda: second.get("/lots/north/availability/").json()["free"] == 7)

        with connect(f"{web.url.replace('http', 'ws')}/ws/lots/north/", proxy=None) as socket:
            next_message(socket, "snapshot")
            site.processes["Redis"].stop()
            site.call("PATCH", "lots/north/listing", {"latitude": 1, "longitude": 2})
            (listed,) = second.get("/lots/?near=1,2&min_free=7").json()["results"]
            assert second.get("/lots/north/availability/").json() == listed["availability"]
            site.call("PATCH", "lots/north", {"is_public": False})
            assert second.get("/lots/north/availability/").status_code == 404
            assert second.get("/feeds/parkapi/").json()["lots"] == []
            with pytest.raises(ConnectionClosed, match="4403"):
                next_message(socket, "update")
