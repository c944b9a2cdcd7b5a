import json
import re
import signal

from playwright.sync_api import expect

from tests.support import lot
from tests.support.accessibility import faults_of
from tests.support.browser import sign_in
from tests.support.needs import real_data
from tests.support.processes import Parkweb, eventually
from tests.support.site import PASSWORD, USERNAME
from training.demo import longest_series
from training.formats.recognition import load_dataset

HOSTILE_NAME = '<img src=x onerror="throw 1">'


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def test_from_an_empty_server_to_a_live_map_that_survives_a_restart(embedded_site, page):
    site = embedded_site
    sign_in(page, site.url, USERNAME, PASSWORD)
    expect(page.get_by_text("No lots yet")).to_be_visible()
    assert not faults_of(page)
    page.get_by_label("Name", exact=True).fill(HOSTILE_NAME)
    page.get_by_label("Time zone").fill("America/Sao_Paulo")
    button(page, "Add lot").click()
    expect(page.get_by_role("heading", name=HOSTILE_NAME)).to_be_visible()
    assert site.call("GET", "lots")["results"][0]["time_zone"] == "America/Sao_Paulo"
    page.get_by_label("Camera name").fill("Gate")
    button(page, "Add camera").click()
    layout = {
        "name": "gate.json",
        "mimeType": "application/json",
        "buffer": json.dumps(lot.layout()).encode(),
    }
    page.get_by_label("Load layout").set_input_files(layout)
    expect(page.get_by_text("Loaded 12 slots")).to_be_visible()
    button(page, "New token").click()
    headers = {
        "Authorization": re.search(r"Bearer [\w-]+", page.locator(".secret").inner_text())[0]
    }
    assert not faults_of(page)

    page.get_by_role("link", name="Map").click()
    page.evaluate("window.neverReloaded = true")
    slot = page.locator('.plan [data-slot="A2"]')
    expect(slot).to_have_attribute("data-state", "unknown")
    expect(page.locator('[data-count="free"]')).to_have_text("?")
    site.http.post("/api/v1/frames/", content=lot.frame(), headers=headers)
    expect(slot).to_have_attribute("data-state", "free")
    expect(page.locator('[data-count="free"]')).to_have_text("7")
    page.locator('.plan [data-slot="A1"]').press("ArrowRight")
    expect(page.get_by_role("region", name="Slot A2")).to_contain_text(re.compile(r"\d+% free"))
    eventually(lambda: page.get_by_alt_text("Slot A2 now").evaluate("image => image.naturalWidth"))

    site.server.stop(signal.SIGKILL)
    expect(page.get_by_text("This page is out of date")).to_be_visible()
    assert not faults_of(page)
    site.start_server()
    site.http.post("/api/v1/frames/", content=lot.frame((*lot.SOME, "A2")), headers=headers)
    expect(page.locator('.overlay [data-slot="A2"]')).to_have_attribute("data-state", "occupied")
    expect(page.get_by_text("This page is out of date")).to_be_hidden()
    assert page.evaluate("window.neverReloaded")


def test_the_map_follows_replayed_real_days(tmp_path, page):
    data = real_data("pklot")
    series = longest_series(load_dataset(data))
    assert (len(series), str(series[0].taken_at)[:10]) == (250, "2013-04-14")
    with Parkweb(tmp_path, "demo", "--port", 0, "--dataset", data) as demo:
        sign_in(page, f"{demo.url}/lots/demo/", "demo", demo.wait_for(r"password: (\w+)")[1])
        expect(page.locator(".plan [data-slot]")).to_have_count(40)
        occupied = page.locator('.plan [data-state="occupied"]')
        assert occupied.count() < 30
        # Skips ahead to the second morning, when the lot fills.
        for frame in sorted((tmp_path / "data/demo/replays").rglob("*.jpg"))[:120]:
            frame.unlink()
        eventually(lambda: occupied.count() >= 30, 120)


def test_an_admin_uploads_labels_checks_crops_retrains_promotes_and_rolls_back(
    embedded_site, page, tmp_path
):
    site = embedded_site
    site.add_lot("north")(lot.frame())
    sign_in(page, f"{site.url}/lots/north/import/", USERNAME, PASSWORD)
    files = lot.labelled_files(10)
    files["labels.csv"] += b"\nlost.jpg,A1,free"
    page.get_by_label("Choose a folder").set_input_files(
        lot.write_files(tmp_path / "survey", files)
    )
    expect(page.get_by_text("no image named 'lost.jpg'")).to_be_visible()
    eventually(lambda: page.locator("figure img").first.evaluate("image => image.naturalWidth"))
    assert not faults_of(page)
    button(page, "Import 120 labels").click()
    expect(page.get_by_text("Imported 120 labels")).to_be_visible()

    page.get_by_role("link", name="Label", exact=True).click()
    first = page.locator(".crop-tile").first
    expect(first).to_be_focused()
    offered = page.locator(".crop-tile").count()
    page.keyboard.press("Space")
    expect(first).to_contain_text("edited")
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"{120 + offered} labels so far")).to_be_visible()
    expect(button(page, "Undo")).to_be_enabled()
    assert not faults_of(page)
    page.keyboard.press("z")
    expect(page.get_by_text("120 labels so far")).to_be_visible()
    expect(first).to_contain_text("edited")
    page.keyboard.press("z")
    expect(first).not_to_contain_text("edited")
    button(page, "Sunny").click()
    expect(button(page, "Sunny")).to_have_attribute("aria-pressed", "true")
    button(page, f"Confirm {offered}").click()
    expect(page.get_by_text("Nothing to check right now")).to_be_visible()

    page.get_by_role("link", name="Model", exact=True).click()
    button(page, "Retrain").click()
    expect(page.locator(".curve canvas").first).to_be_visible(timeout=120_000)
    expect(button(page, "Cancel")).to_be_visible()
    expect(page.get_by_text("No clear difference from the shipped model")).to_be_visible(
        timeout=240_000
    )
    button(page, "Promote").click()
    expect(page.get_by_text("This lot is read by version 1")).to_be_visible()
    assert not faults_of(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "north-v1.pwm"
    button(page, "Roll back").click()
    expect(page.get_by_text("This lot is read by the shipped model")).to_be_visible()
