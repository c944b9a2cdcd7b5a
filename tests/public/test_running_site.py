"""The OpenAPI document and the pages, against a real server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.public.conftest import hours_from_now
from tests.support import lot
from tests.support.accessibility import faults_of
from tests.support.browser import chromium_page, sign_in
from tests.support.processes import eventually
from tests.support.site import PASSWORD, USERNAME, running_site

PUBLIC_PATHS = "^/api/v1/(lots|availability|feeds)/"
NAME = "<i>North</i> & Co"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drivers")
    with running_site(folder, "embedded", PARKWEB_PUBLIC_RATE_LIMIT="0") as running:
        yield running


def add_counted_lot(site, slug, **fields):
    site.add_lot(slug, is_public=True, **fields)(lot.frame())
    eventually(lambda: site.call("GET", f"lots/{slug}")["availability"]["free"])


def test_schemathesis_passes(site, tmp_path):
    add_counted_lot(site, "fuzzed")
    listing = {"latitude": 0, "longitude": 0, "opening_hours": hours_from_now(-1, 1)}
    site.call("PATCH", "lots/fuzzed/listing", listing)
    site.call("POST", "lots", {"slug": "bare", "name": "Bare", "is_public": True})
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.slug" = "fuzzed"\n')
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/schema/"]
    command += ["--checks", "all", "--seed", "1", "--generation-database", "none", "--no-color"]
    command += ["--include-path-regex", PUBLIC_PATHS]
    command += ["--phases", "examples,coverage,fuzzing", "--max-examples", "10"]
    environment = os.environ | {"NO_PROXY": "127.0.0.1"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    selected, tested = re.search(r"Selected: (\d+)/\d+\s+Tested: (\d+)", run.stdout).groups()
    assert int(selected) == int(tested) >= 11


def test_an_admin_lists_a_lot_and_a_driver_sees_it(site):
    add_counted_lot(site, "north", name=NAME)
    with chromium_page() as page:
        refused, asked = [], []
        page.on("console", lambda m: "Content Security" in m.text and refused.append(m.text))
        sign_in(page, f"{site.url}/lots/north/setup/", USERNAME, PASSWORD)
        typed = {"Latitude": "48.85", "Longitude": "2.35"}
        for label, text in (typed | {"Price": "€2 an hour", "Spaces in all": "20"}).items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("combobox", name="Opening hours").select_option("weekly")
        hours = page.get_by_role("group", name="Opening hours")
        for day in ("Sat", "Sun"):
            hours.get_by_role("button", name=day).click()
        hours.get_by_label("Until").fill("08:00")
        page.get_by_role("button", name="Update listing").click()
        expect(page.get_by_text("Listing saved.")).to_be_visible()

        page.goto(f"{site.url}/apps/")
        page.get_by_label("The app's name").fill("Wayfinder")
        page.get_by_role("button", name="Make key").click()
        key = {"X-API-Key": page.locator(".secret").inner_text()}
        assert site.http.get("/api/v1/lots/", headers=key).headers["X-RateLimit-Limit"] == "6000"

        page.context.clear_cookies()
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{site.url}/api/docs/#/public/lots_list")
        expect(page.get_by_text("Latitude,longitude in degrees")).to_be_visible()
        assert not faults_of(page)

        page.set_viewport_size({"width": 360, "height": 740})
        page.goto(f"{site.url}/p/north/")
        expect(page.get_by_role("heading", name=NAME)).to_be_visible()
        expect(page.get_by_role("status")).to_have_text("7+ free spaces")
        expect(page.locator("[data-state=free]")).to_have_count(7)
        expect(page.get_by_text("Mon–Sun 08:00–08:00")).to_be_visible()  # noqa: RUF001
        directions = page.get_by_role("link", name="Directions")
        assert directions.get_attribute("href").endswith("destination=48.85%2C2.35")
        assert not faults_of(page)
        site.call("PATCH", "lots/north/listing", {"opening_hours": []})
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.get_by_role("status")).to_have_text("Closed")
        expect(page.locator("[data-state=closed]")).to_have_count(12)

        site.call("PATCH", "lots/north/listing", {"opening_hours": None})
        page.clock.install()
        page.goto(f"{site.url}/p/north/sign/")
        expect(page.get_by_role("status")).to_have_text("7+ free spaces")
        assert not faults_of(page)
        page.context.set_offline(True)
        page.clock.fast_forward(20_000)
        expect(page.get_by_role("status")).to_contain_text("No data")
        page.context.set_offline(False)
        site.call("PATCH", "lots/north", {"is_public": False})
        page.clock.fast_forward(5000)
        expect(page.get_by_text("This lot is not public")).to_be_visible()
        page.goto(f"{site.url}/p/north/")
        assert not faults_of(page)
        page.goto(f"{site.url}/p/north/sign/")
        expect(page.get_by_text("This lot is not public")).to_be_visible()
        site.call("PATCH", "lots/north", {"is_public": True})
        page.clock.fast_forward(5000)
        expect(page.get_by_role("heading", name=NAME)).to_be_visible()
    assert not refused
    assert all(url.startswith((site.url, "data:")) and "app.js" not in url for url in asked)
