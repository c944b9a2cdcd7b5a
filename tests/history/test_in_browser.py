import re

from playwright.sync_api import expect

from tests.support.accessibility import faults_of
from tests.support.browser import chromium_page, sign_in
from tests.support.processes import Parkweb


def test_the_demos_simulated_weeks_can_be_read_exported_and_replayed(tmp_path):
    with Parkweb(tmp_path, "demo", "--port", 0) as demo, chromium_page() as page:
        password = demo.url and demo.wait_for(r"password: (\w+)")[1]
        sign_in(page, f"{demo.url}/lots/demo/history/", "demo", password)
        page.get_by_role("button", name="4 weeks").click()
        expect(page.locator(".occupancy-chart canvas")).to_be_visible()
        expect(page.locator(".heat-map .shaded:not(.gap)")).to_have_count(7 * 24)
        expect(page.locator('[data-use="A1"] .value')).to_have_text(re.compile(r"\d+%"))
        page.get_by_role("button", name="Average stay").click()
        expect(page.locator('[data-use="A1"] .value')).to_have_text(re.compile(r" (h|min)"))
        with page.expect_download() as download:
            page.get_by_role("region", name="Use of each slot").get_by_text("CSV").click()
        assert len(download.value.path().read_text().splitlines()) == 1 + 72

        replay = page.get_by_role("region", name="Replay")
        a_week_ago = page.evaluate("new Date(Date.now() - 7 * 864e5).toISOString().slice(0, 10)")
        with page.expect_response(f"**/replay/?day={a_week_ago}") as answer:
            replay.get_by_label("Day", exact=True).fill(a_week_ago)
        day = answer.value.json()
        states = day["states"] | {str(k): state for at, k, state in day["changes"] if at <= 54_000}
        expect(replay.get_by_label("Time of day")).to_have_attribute("max", "1440")
        replay.get_by_label("Time of day").fill("900")
        expect(replay).to_contain_text(re.compile(r"3:00\sPM UTC"))
        expect(replay.locator('[data-state="free"]')).to_have_count(
            list(states.values()).count("free")
        )
        replay.get_by_role("button", name="Play").click()
        expect(replay).not_to_contain_text(re.compile(r"3:00\sPM"))
        replay.get_by_role("button", name="Pause").click()
        page.set_viewport_size({"width": 390, "height": 780})
        expect(page.locator(".occupancy-chart canvas")).to_have_css(
            "width", re.compile(r"^3\d\dpx")
        )
        assert not faults_of(page)

        page.get_by_label("To", exact=True).fill("2020-01-01")
        expect(page.get_by_text("No slot was seen in this period")).to_be_visible()
