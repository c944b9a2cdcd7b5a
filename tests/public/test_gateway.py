"""Writes that go straight to the database stand for other processes, whose messages are lost."""

import asyncio
import time
from datetime import timedelta

import httpx
import pytest
from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError
from django.db.models import F
from django.utils import timezone
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from occupancy.models import AppKey, Listing, Lot, Viewpoint
from occupancy.public import cache, quotas
from occupancy.public.gateway import PublicGateway
from tests.support import lot
from tests.support.processes import eventually

pytestmark = pytest.mark.django_db(transaction=True)

AVAILABILITY, LOTS, PROXY = "/api/v1/lots/main/availability/", "/api/v1/lots/", "192.0.2.1"


class Web:
    """One web process, which counts the answers that its views build."""

    def __init__(self, runner):
        self.built, self._runner, django = 0, runner, WSGIMiddleware(get_wsgi_application())

        async def counted(*arguments):
            self.built += 1
            await django(*arguments)

        self._application = ProxyHeadersMiddleware(PublicGateway(counted), PROXY)

    async def _ask(self, url, method="GET", peer=PROXY, **headers):
        transport = httpx.ASGITransport(self._application, client=(peer, 1))
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        async with httpx.AsyncClient(transport=transport, base_url="http://testserver") as client:
            return await client.request(method, url, headers=headers)

    def get(self, url=AVAILABILITY, **options):
        return self._runner.run(self._ask(url, **options))

    def get_together(self, urls):
        async def together():
            return await asyncio.gather(*map(self._ask, urls))

        return self._runner.run(together())


@pytest.fixture
def start(public):
    with asyncio.Runner() as runner:
        yield lambda: Web(runner)


@pytest.fixture
def web(start):
    return start()


@pytest.fixture
def outlast_trust(settings):
    return lambda: time.sleep(settings.PUBLIC_CACHE_TRUST_S)


def test_an_answer_is_built_once_until_its_lot_changes(web, public, outlast_trust):
    assert {each.json()["free"] for each in web.get_together([AVAILABILITY] * 20)} == {7}
    outlast_trust()
    assert (web.get().json()["free"], web.built) == (7, 1)
    public.lot.slots.filter(name="A2").update(state="occupied")
    Lot.objects.update(seq=F("seq") + 1)
    outlast_trust()
    first = web.get().json()
    assert first["free"] == 6
    public.show(lot.frame((*lot.SOME, "A2")), seconds=1)
    outlast_trust()
    assert web.get().json()["updated_at"] > first["updated_at"]


def test_this_processs_own_changes_show_at_once(web, public, admin, settings):
    settings.PUBLIC_CACHE_TRUST_S = 60
    web.get_together([AVAILABILITY, LOTS])
    admin.patch(f"{public.api}/slots/{public.slot('A2').pk}/", {"is_closed": True}, format="json")
    assert web.get().json()["closed"] == 1
    assert web.get(LOTS).json()["results"][0]["availability"]["closed"] == 1


def test_a_lot_made_private_is_gone_once_the_change_returns(web, public, admin, monkeypatch):
    monkeypatch.setattr(cache, "changed_at", {})
    web.get_together([AVAILABILITY, LOTS])
    admin.patch(f"{public.api}/", {"is_public": False}, format="json")
    assert (web.get().status_code, web.get(LOTS).json()["count"]) == (404, 0)


def test_a_cached_answer_ends_with_its_evidence(web, settings):
    settings.PUBLIC_CACHE_TRUST_S = 60
    fresh_until = timezone.now() + timedelta(seconds=0.5)
    Viewpoint.objects.update(fresh_until=fresh_until)
    web.get_together([AVAILABILITY, LOTS])
    eventually(lambda: timezone.now() > fresh_until)
    assert web.get().json()["unknown"] == 12
    assert web.get(LOTS).json()["results"][0]["availability"]["unknown"] == 12


def test_an_edited_listing_shows_and_a_dead_database_gives_an_error(
    web, outlast_trust, monkeypatch
):
    web.get()
    listing = Listing.objects.get()
    listing.opening_hours = []
    listing.save()
    outlast_trust()
    assert web.get().json()["is_open"] is False

    def refuse(**arguments):
        raise OperationalError("connection refused")

    monkeypatch.setattr(cache._STAMPS, "rows", refuse)
    outlast_trust()
    assert (web.get().status_code, web.get().json()["code"]) == (503, "unavailable")


def test_etags_and_cors_are_right_whoever_asked_first(web):
    first = web.get(Accept="text/html", If_None_Match='"other"')
    assert first.json()["free"] == 7
    assert cache.VALID_UNTIL not in first.headers
    again = web.get(Origin="https://app.example", If_None_Match=f"W/{first.headers['ETag']}")
    assert (again.status_code, again.content) == (304, b"")
    for response in (again, web.get(f"{LOTS}none/"), web.get(f"{LOTS}?near=x"), web.get(LOTS[:-1])):
        assert response.headers.get_list("Access-Control-Allow-Origin") == ["*"]
    preflight = web.get(
        "/api/v1/feeds/parkapi/",
        method="OPTIONS",
        Origin="https://app.example",
        Access_Control_Request_Method="GET",
    )
    assert "if-none-match" in preflight.headers["Access-Control-Allow-Headers"]
    assert web.get(Host="other.example").status_code == 400
    assert web.get(method="POST").json()["code"] == "method_not_allowed"


def test_the_cache_is_bounded_and_can_be_turned_off(start, settings):
    settings.PUBLIC_CACHE_MB = 1
    web, urls = start(), [f"{AVAILABILITY}?{number}={'x' * 50_000}" for number in range(30)]
    for url in (*urls, urls[-1], urls[0]):
        web.get(url)
    assert web.built == 31
    settings.PUBLIC_CACHE_MB = 0
    web = start()
    assert ([web.get().status_code for _ in range(2)], web.built) == ([200, 200], 2)


@pytest.mark.parametrize(
    ("peer", "forwarded", "statuses"),
    [
        (PROXY, "198.51.100.{}", [200, 200, 200]),
        (PROXY, "198.51.100.{}, 203.0.113.9", [200, 200, 429]),
        (PROXY, "2001:db8::{}", [200, 200, 429]),
        (PROXY, "::ffff:198.51.100.{}", [200, 200, 200]),
        ("203.0.113.9", "198.51.100.{}", [200, 200, 429]),
    ],
)
def test_the_limit_counts_each_client_behind_a_trusted_proxy(
    web, settings, peer, forwarded, statuses
):
    settings.PUBLIC_RATE_LIMIT = 2
    responses = [web.get(peer=peer, X_Forwarded_For=forwarded.format(n)) for n in (1, 2, 3)]
    assert [response.status_code for response in responses] == statuses


def test_a_refusal_says_when_to_return_and_the_limit_can_be_turned_off(
    start, settings, monkeypatch
):
    settings.PUBLIC_RATE_LIMIT = 1
    web = start()
    assert web.get().headers["X-RateLimit-Remaining"] == "0"
    refused = web.get()
    assert refused.json()["code"] == "throttled"
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    settings.PUBLIC_RATE_LIMIT = 0
    assert web.get().status_code == 200
    settings.PUBLIC_RATE_LIMIT = 1
    monkeypatch.setattr(quotas, "WINDOW_S", 0.01)
    web = start()
    web.get()
    time.sleep(0.02)
    assert web.get().status_code == 200


def test_an_apps_key_has_its_own_quota_until_it_is_revoked(web, client_of, settings):
    settings.PUBLIC_RATE_LIMIT = 1
    app = {"name": "App", "requests_per_minute": 3}
    token = client_of("site_admin").post("/api/v1/manage/apps/", app, format="json").json()["token"]
    assert [web.get(X_API_Key="pwa_guess").status_code for _ in range(2)] == [401, 429]
    assert [web.get(X_API_Key=token).status_code for _ in range(4)] == [200, 200, 200, 429]
    assert web.get("/api/v1/manage/lots/", Authorization=f"Bearer {token}").status_code == 401
    AppKey.objects.all().delete()
    settings.PUBLIC_RATE_LIMIT = 0
    eventually(lambda: web.get(X_API_Key=token).status_code == 401)
