import time
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.core.cache import caches
from django.test import Client

from occupancy import sign_in_limits
from occupancy.sign_in_limits import FAILURES_AT_ALL_ACCOUNTS, FAILURES_AT_AN_ACCOUNT, WINDOW_S

PASSWORD = "a-long-enough-phrase"
WRONG, SIGNED_IN, REFUSED = 200, 302, 429


@pytest.fixture(autouse=True)
def clock(db, settings, monkeypatch):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    caches["rate_limits"].clear()
    for name in ("admin", "kim"):
        User.objects.create_user(name, password=PASSWORD)
    clock = SimpleNamespace(now=time.time() // WINDOW_S * WINDOW_S + 60)
    monkeypatch.setattr(sign_in_limits, "time", SimpleNamespace(time=lambda: clock.now))
    return clock


def sign_in(address, username="admin", password=PASSWORD, browser=None):
    form = {"username": username, "password": password}
    return (browser or Client()).post("/accounts/login/", form, REMOTE_ADDR=address)


def fail(address, username="admin", times=FAILURES_AT_AN_ACCOUNT, browser=None):
    return [sign_in(address, username, "wrong", browser).status_code for _ in range(times)]


@pytest.mark.parametrize("username", ["admin", "nobody"])
def test_failures_stop_one_address_at_one_account_for_a_while(clock, username):
    assert fail("127.0.0.2", username) == [WRONG] * FAILURES_AT_AN_ACCOUNT
    refusal = sign_in("127.0.0.2", f" {username} ")
    assert (refusal.status_code, refusal["Retry-After"]) == (REFUSED, str(WINDOW_S - 60))
    assert "Try again in 14 min" in refusal.text
    assert "parkweb_session" not in refusal.cookies
    assert sign_in("127.0.0.2", "kim").status_code == SIGNED_IN
    assert sign_in("127.0.0.3").status_code == SIGNED_IN
    clock.now += WINDOW_S
    assert sign_in("127.0.0.2").status_code == SIGNED_IN


def test_one_address_cannot_try_many_accounts_though_it_signs_in_between():
    for number in range(FAILURES_AT_ALL_ACCOUNTS):
        assert sign_in("127.0.0.2", "kim").status_code == SIGNED_IN
        assert fail("127.0.0.2", f"guess{number}", 1) == [WRONG]
    assert sign_in("127.0.0.2").status_code == REFUSED


def test_signing_in_forgives_earlier_slips():
    for _ in range(2):
        fail("127.0.0.2", times=FAILURES_AT_AN_ACCOUNT - 1)
        assert sign_in("127.0.0.2").status_code == SIGNED_IN


def test_a_known_browser_gets_in_past_a_stranger_at_its_address_but_only_to_its_account():
    admins, kims = Client(), Client()
    sign_in("127.0.0.2", browser=admins)
    sign_in("127.0.0.2", "kim", browser=kims)
    fail("127.0.0.2")
    assert sign_in("127.0.0.2", browser=kims).status_code == REFUSED
    assert sign_in("127.0.0.2", browser=admins).status_code == SIGNED_IN
    assert fail("127.0.0.3", times=FAILURES_AT_AN_ACCOUNT + 1, browser=admins)[-1] == REFUSED


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        ("2001:db8::1", "2001:db8::ffff", "2001:db8:0:1::1"),
        ("::ffff:127.0.0.2", "127.0.0.2", "::ffff:127.0.0.3"),
    ],
)
def test_an_ipv6_subscriber_is_one_client(first, same, other):
    fail(first)
    assert (sign_in(same).status_code, sign_in(other).status_code) == (REFUSED, SIGNED_IN)


def test_a_form_from_another_site_is_refused_with_a_reason():
    response = Client(enforce_csrf_checks=True).post(
        "/accounts/login/", headers={"Origin": "https://other.example"}
    )
    assert response.status_code == 403
    assert "Origin checking failed" in response.text


@pytest.mark.parametrize("path", ["/accounts/login/", "/nowhere", "/api/v1/lots/"])
def test_responses_allow_no_inline_or_foreign_code(client, path):
    header = client.get(path)["Content-Security-Policy"]
    policy = dict(directive.split(" ", 1) for directive in header.split("; "))
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == "'self'"
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
