import re
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed

from tests.support import lot
from tests.support.accessibility import faults_of
from tests.support.browser import chromium_page, sign_in
from tests.support.site import PASSWORD, USERNAME, next_message, running_site

PHRASE = "three word phrase"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("desk"), "embedded") as running:
        yield running


def submit(browser, path, **form):
    csrf = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(path).text)[1]
    browser.post(path, data=form | {"csrfmiddlewaretoken": csrf})
    browser.headers["X-CSRFToken"] = browser.cookies["parkweb_csrf"]


def test_each_way_of_losing_access_closes_the_socket(site):
    site.add_lot("sockets")

    def closed_by(act, **credentials):
        with site.socket("sockets", **credentials) as socket:
            next_message(socket, "snapshot")
            act()
            # Sooner than the recheck by the clock.
            with pytest.raises(ConnectionClosed, match="4403"):
                next_message(socket, timeout_s=15)

    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as kim:

        def cookie():
            return f"parkweb_session={kim.cookies['parkweb_session']}"

        def token():
            return kim.post("/api/v1/manage/tokens/", json={"name": "script"}).json()

        link = site.call("POST", "lots/sockets/invitations", {"role": "viewer"})["link"]
        submit(kim, link, username="kim", password1=PHRASE, password2=PHRASE)
        first, second = token(), token()
        closed_by(
            lambda: kim.delete(f"/api/v1/manage/tokens/{first['key']}/"), token=first["token"]
        )
        passwords = {"old_password": PHRASE, "new_password": PASSWORD}
        closed_by(lambda: kim.put("/api/v1/manage/password/", json=passwords), Cookie=cookie())
        closed_by(lambda: kim.post("/accounts/logout/"), Cookie=cookie())
    (user,) = (u["key"] for u in site.call("GET", "users")["results"] if u["username"] == "kim")
    closed_by(
        lambda: site.call("PATCH", f"users/{user}", {"is_active": False}), token=second["token"]
    )
    site.call("PATCH", f"users/{user}", {"is_active": True})
    member = site.call("GET", "lots/sockets/members")["results"][0]["key"]
    closed_by(lambda: site.call("DELETE", f"lots/sockets/members/{member}"), token=second["token"])


def test_a_managers_day(site):
    push = site.add_lot("north")
    push(lot.frame())
    first = site.call("GET", "lots/north/slots")["results"][0]["key"]
    site.call("PATCH", f"lots/north/slots/{first}", {"kind": "ev"})
    with chromium_page(viewport={"width": 390, "height": 780}, has_touch=True) as page:

        def press(name):
            page.get_by_role("button", name=name, exact=isinstance(name, str)).click()

        def visit(tab):
            page.get_by_role("link", name=tab, exact=True).click()

        def slot(name):
            return page.locator(f'.plan [data-slot="{name}"]')

        sign_in(page, f"{site.url}/lots/north/setup/", USERNAME, PASSWORD)
        page.get_by_label("Invite as").select_option("manager")
        press("Invite")
        link = page.locator(".secret").inner_text()
        press("Sign out")
        page.goto(link)
        page.get_by_label("Username").fill("lee")
        for field in page.get_by_label("Password").all():
            field.fill(PHRASE)
        press("Create account and join")

        expect(slot("A1")).to_have_attribute("data-state", "occupied")
        expect(slot("A1")).to_be_in_viewport()
        slot("A1").tap()
        expect(page.get_by_role("region", name="Slot A1")).to_contain_text("Taken for")
        for _ in range(2):
            press("Wrong: it is free")
            expect(page.get_by_text("lee corrected it to free")).to_be_visible()
            expect(slot("A1")).to_have_attribute("data-state", "free")
            press("Undo correction")
        page.get_by_text("Changes", exact=True).click()
        expect(page.get_by_text("Free, corrected")).to_have_count(2)
        assert not faults_of(page)

        press("Close slot…")
        press("Whole row of 6")
        slot("A6").click()
        page.get_by_label("How long").select_option("4")
        assert not faults_of(page)
        press("Close 5 slots")
        expect(page.locator('.plan [data-state="closed"]')).to_have_count(5)
        expect(page.get_by_text(re.compile(r"Closed until .*\d"))).to_be_visible()
        soon = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
        site.call("POST", "lots/north/slots/close", {"slots": lot.NAMES[:5], "until": soon})
        expect(page.locator('.plan [data-state="closed"]')).to_have_count(0)

        visit("Accuracy")
        page.get_by_label("Draw from").select_option("0")
        page.get_by_label("Readings").fill("3")
        press("Start audit")
        press("Review 3")
        expect(page.locator(".review img")).to_be_visible()
        assert not faults_of(page)
        truth = lot.states()
        for number in range(1, 4):
            expect(page.get_by_text(f"Picture {number} of 3")).to_be_visible()
            expect(page.get_by_role("button", name="Cannot tell")).to_be_enabled()
            name = page.locator(".review img").get_attribute("alt").removeprefix("Slot ")
            is_free = (truth[name] == "free") != (number == 3)
            page.keyboard.press("f" if is_free else "o")
        expect(page.get_by_text("All reviewed")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator('[data-measure="accuracy"]')).to_contain_text("20.7% to 93.9%")
        press("Show 1 mistake")
        expect(page.locator(".mistakes figure")).to_have_count(1)
        assert not faults_of(page)
        press("Sign out")

        sign_in(page, f"{site.url}/lots/north/setup/", USERNAME, PASSWORD)
        page.get_by_label("Events, days").fill("")
        press("Save periods")
        page.get_by_label("Taken by").select_option(label="Gate")
        press("Count")
        expect(page.get_by_text("This erases 1 stored frame, 3 audit pictures")).to_be_visible()
        press("Erase for good")
        expect(page.get_by_text("Erased 1 stored frame")).to_be_visible()
        visit("Activity")
        for words in ("Closed slots A1", "events without limit", "Erased 6 pictures of camera"):
            expect(page.locator(".activity")).to_contain_text(words)
        assert not faults_of(page)
        visit("Account")
        page.get_by_role("listitem").filter(has_text="lee").get_by_text("Deactivate").click()
        expect(page.get_by_text("Deactivated", exact=True)).to_be_visible()
