"""The shipped vehicle network, from a pushed frame to a manager's screen."""

import json

from playwright.sync_api import expect

from tests.support.accessibility import faults_of
from tests.support.browser import sign_in
from tests.support.processes import Parkweb, eventually
from tests.support.site import next_message
from tests.support.vehicles import car, frame_of

CARS = [car("A1", seed=1), car("B2", seed=4), car("B5", seed=2), car("A3", east=1.3)]


def test_an_alert_reaches_members_only_and_its_slots_are_free_to_nobody(site):
    push = site.add_lot("north", interval_s=30, is_public=True)
    site.call("PATCH", "lots/north/parking-settings", {"grace_s": 0})
    with site.socket("north") as anyone, site.socket("north", site.token) as member:
        next_message(member, "snapshot")

        def has_alert():
            push(frame_of(CARS))
            next_message(member, "frame")
            return site.call("GET", "lots/north")["open_alerts"]

        with site.socket("north", site.token) as manager:
            eventually(has_alert, 60)
            alert = next_message(manager, "alert")["alert"]
            assert (alert["kind"], sorted(alert["slots"])) == ("two_slots", ["A3", "A4"])
            assert next_message(manager, "vehicles")["blocked"] == ["A3", "A4"]
        anyone.send("ping")
        states = {}
        while (message := json.loads(anyone.recv(30)))["type"] != "pong":
            assert message["type"] in ("snapshot", "update")
            states |= {slot["id"]: slot["state"] for slot in message["slots"]}
    assert (states["A3"], states["A4"]) == ("occupied", "occupied")
    assert site.http.get("/api/v1/lots/north/availability/").json()["free"] == 7


def test_the_demo_shows_an_alert_that_can_be_acknowledged_and_dismissed(tmp_path, page):
    with Parkweb(tmp_path, "demo", "--port", 0) as demo:
        sign_in(page, f"{demo.url}/lots/demo/", "demo", demo.wait_for(r"password: (\w+)")[1])
        expect(page.locator(".plan .offender").first).to_be_visible(timeout=120_000)
        expect(page.locator(".overlay .offender").first).to_be_visible()
        page.get_by_role("link", name="Alerts", exact=False).first.click()
        title = page.locator(".alert h2").last.inner_text()
        card = page.locator(".alert", has_text=title).last
        eventually(lambda: card.locator("img").evaluate("image => image.naturalWidth"))
        card.get_by_role("button", name="Acknowledge").click()
        expect(card).to_contain_text("demo, ")
        assert not faults_of(page)
        card.get_by_role("button", name="Dismiss").click()
        card.get_by_role("button", name="Restore").click()
        expect(card).to_have_attribute("data-status", "acknowledged")
        card.get_by_role("button", name="Dismiss").click()
        expect(card).to_have_attribute("data-status", "dismissed")
        page.get_by_label("Show").select_option("dismissed")
        expect(page.locator(".alert h2")).to_have_text(title)
