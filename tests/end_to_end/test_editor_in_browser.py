import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from occupancy.vision.outlines import overlap
from tests.support import lot
from tests.support.accessibility import faults_of
from tests.support.browser import Stage, sign_in
from tests.support.processes import eventually
from tests.support.site import PASSWORD, USERNAME, running_site

OUTLINES = dict(zip(lot.NAMES, lot.OUTLINES.polygons, strict=True))
SIZE = lot.WIDTH, lot.HEIGHT


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("editor"), "embedded") as running:
        yield running


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_editor(site, page, slug, part="editor"):
    """A lot with the test scene's layout and a frame. Gives its viewpoint's address."""
    site.add_lot(slug)(lot.frame())
    sign_in(page, f"{site.url}/lots/{slug}/{part}/", USERNAME, PASSWORD)
    return (
        f"lots/{slug}/viewpoints/{site.call('GET', f'lots/{slug}/viewpoints')['results'][0]['key']}"
    )


def saved_outlines(site, viewpoint):
    return {
        s["id"]: np.array(s["polygon"]) for s in site.call("GET", f"{viewpoint}/layout")["slots"]
    }


def save(page):
    button(page, "Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def outer_corners(row):
    """Along the row's top from west to east, then back along its bottom."""
    first, last = (OUTLINES[f"{row}{n}"] * SIZE for n in (1, 6))
    west, east = first[first[:, 0].argsort()[:2]], last[last[:, 0].argsort()[2:]]
    (a, d), (b, c) = (side[side[:, 1].argsort()] for side in (west, east))
    return a, b, c, d


def test_two_rows_of_four_clicks_make_a_live_map(site, page):
    viewpoint = open_editor(site, page, "rows")
    stage, reading = Stage(page), page.get_by_role("region", name="Live reading")
    expect(reading).to_contain_text("12 slots: 7 free")
    stage.svg.press("Control+a")
    stage.svg.press("Delete")
    save(page)

    page.keyboard.press("r")
    page.get_by_role("spinbutton", name="Slots").fill("6")
    for row in "AB":
        for corner in outer_corners(row):
            stage.click(corner)
        page.keyboard.press("Enter")
    expect(reading).to_contain_text("12 slots: 7 free, 5 occupied")
    page.get_by_label("Kind").select_option("ev")
    button(page, "Mask").click()
    for corner in (5, 5), (90, 5), (90, 60), (5, 5):
        stage.click(corner)
    page.get_by_role("link", name="Map").click()
    page.get_by_role("link", name="Editor").click()
    save(page)

    drawn = saved_outlines(site, viewpoint)
    assert min(overlap(drawn[name], OUTLINES[name]) for name in lot.NAMES) > 0.93
    assert len(site.call("GET", viewpoint)["masks"]) == 1
    page.get_by_role("link", name="Map").click()
    expect(page.locator('.plan [data-slot="B2"]')).to_have_attribute(
        "aria-label", "B2: unknown, EV"
    )


def test_corners_snap_undo_works_and_a_clash_is_settled(site, page):
    viewpoint = open_editor(site, page, "corners")
    stage, a1, b1 = Stage(page), OUTLINES["A1"] * SIZE, OUTLINES["B1"] * SIZE
    stage.click(a1.mean(axis=0))
    expect(page.get_by_role("region", name="Selection")).to_contain_text("Slot A1")
    stage.drag(a1.mean(axis=0), a1.mean(axis=0) - (70, 0))
    page.keyboard.press("Control+z")
    expect(button(page, "Save")).to_be_disabled()
    stage.svg.press("+")
    stage.drag(a1[0], b1[1] + (2, 2))

    theirs = lot.layout()
    theirs["slots"][0]["polygon"][2][0] -= 0.01
    theirs["slots"].append({"id": "Theirs", "polygon": [[0, 0], [0.1, 0], [0, 0.1]]})
    site.call("PUT", f"{viewpoint}/layout", theirs)
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("the outline of A1")
    button(page, "Keep mine").click()
    expect(page.get_by_role("region", name="Live reading")).to_contain_text("13 slots")
    drawn = saved_outlines(site, viewpoint)
    assert OUTLINES["B1"][1].tolist() in drawn["A1"].tolist()
    assert drawn["B6"].tolist() == OUTLINES["B6"].tolist()


def test_an_imported_layout_keeps_the_slots_that_it_finds_again(site, page):
    viewpoint = open_editor(site, page, "imports")
    regions = [{"points": (OUTLINES[name] * SIZE + 3).tolist()} for name in ("B2", "A1")]
    regions += [{"points": [[0, 0], [40, 0], [40, 40]]}, {"points": [[0, 0], [1, 1], [2, 2]]}]
    file = {"name": "boxes.json", "mimeType": "text/plain", "buffer": json.dumps(regions).encode()}
    page.get_by_label("Import a layout").set_input_files(file)
    expect(page.get_by_text("region 4: the outline encloses no area")).to_be_visible()
    save(page)
    assert list(saved_outlines(site, viewpoint)) == ["A1", "B2", "C1"]


def test_slots_are_arranged_on_a_picture_and_points_are_matched_to_it(site, page):
    viewpoint = open_editor(site, page, "plans", "calibration")
    page.get_by_label("Slot length").fill("4.8")
    page.get_by_label("Camera height").fill("23")
    button(page, "Calibrate").click()
    expect(page.get_by_text("23.0 m")).to_be_visible()
    expect(page.get_by_text("Calibrated", exact=True)).to_be_visible()
    page.get_by_role("link", name="Plan", exact=True).click()
    picture = {"name": "plan.jpg", "mimeType": "image/jpeg", "buffer": lot.frame()}
    page.get_by_label("Add a picture").set_input_files(picture)
    expect(page.locator("image.underlay")).to_be_visible()
    assert not faults_of(page)
    before = {s["id"]: np.array(s["outline"]) for s in site.call("GET", "lots/plans/map")["slots"]}
    stage, middle = Stage(page), before["A1"].mean(axis=0)
    stage.click(middle)
    stage.drag(middle, middle + (30, 0))
    button(page, "Ruler").click()
    for end in (0, 30), (20, 30):
        stage.click(end)
    page.get_by_label("Its true length").fill("10")
    button(page, "Scale the picture").click()
    save(page)
    after = site.call("GET", "lots/plans/map")
    assert after["levels"][0]["underlay"]["box"][2] == pytest.approx(30, abs=0.5)
    moves = {s["id"]: np.mean(s["outline"] - before[s["id"]], axis=0) for s in after["slots"]}
    assert moves.pop("A1") == pytest.approx((30, 0), abs=0.3)
    assert not np.any(list(moves.values()))

    page.get_by_role("link", name="Calibration").click()
    page.get_by_label("Match points to the plan").check()
    assert not faults_of(page)
    for name in ("A2", "A6", "B1", "B4", "B6"):
        Stage(page, "The frame").click(OUTLINES[name].mean(axis=0) * SIZE)
        Stage(page, "The plan").click(before[name].mean(axis=0))
    with page.expect_response(lambda response: response.request.method == "PUT") as answer:
        button(page, "Calibrate").click()
    assert len(answer.value.json()["hints"]["points"]) == 5
    eventually(lambda: site.call("GET", f"{viewpoint}/calibration")["progress"] == "settled")


def test_proposals_fill_in_around_drawn_slots_and_are_saved_only_if_accepted(site, page):
    viewpoint = open_editor(site, page, "found")
    site.call("PUT", f"{viewpoint}/layout", {"slots": lot.layout()["slots"][:6]})
    expect(page.get_by_role("region", name="Live reading")).to_contain_text("6 slots")
    button(page, "Find slots").click()
    expect(page.get_by_text("6 proposals")).to_be_visible()
    assert not faults_of(page)
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        button(page, "Save").click()
    assert "drop 6 proposals" in asked.value.message
    Stage(page).click(OUTLINES["B3"].mean(axis=0) * SIZE)
    button(page, "Reject 1 selected").click()
    button(page, "Accept all").click()
    save(page)
    drawn = saved_outlines(site, viewpoint).values()
    found = {name for name in lot.NAMES if any(overlap(o, OUTLINES[name]) > 0.5 for o in drawn)}
    assert (len(drawn), set(lot.NAMES) - found) == (11, {"B3"})


def test_a_drawing_outlives_the_sign_in_and_a_page_without_one_asks_for_another(site, page):
    viewpoint = open_editor(site, page, "expiring")
    for key in (".", "Delete"):
        Stage(page).svg.press(key)
    expect(page.get_by_text("Not saved")).to_be_visible()
    page.context.clear_cookies()
    button(page, "Save").click()
    expect(page.get_by_text("You are signed out").first).to_be_visible()
    elsewhere = page.context.browser.new_page()
    sign_in(elsewhere, site.url, USERNAME, PASSWORD)
    page.context.add_cookies(elsewhere.context.cookies())
    save(page)
    assert len(saved_outlines(site, viewpoint)) == 11

    page.context.clear_cookies()
    page.get_by_role("link", name="Calibration").click()
    expect(page).to_have_url(re.compile(r"/accounts/login/\?next=.*calibration%2F%3Fviewpoint"))
    expect(button(page, "Sign in")).to_be_visible()
    assert not faults_of(page)


def test_on_a_phone_pages_say_that_they_load_fail_or_are_empty_and_recover_unasked(site, page):
    site.call("POST", "lots", {"slug": "bare", "name": "Bare"})
    page.set_viewport_size({"width": 390, "height": 800})
    held = []
    page.route("**/lots/bare/map/", lambda route: held.append(route))
    sign_in(page, f"{site.url}/lots/bare/editor/", USERNAME, PASSWORD)
    expect(page.get_by_role("link", name="Editor")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Loading…")).to_have_css("opacity", "1")
    assert not faults_of(page)
    page.route("**/lots/bare/map/", lambda route: route.fulfill(status=502))
    for route in held:
        route.fulfill(status=502)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    assert not faults_of(page)
    page.unroute_all()
    expect(page.get_by_text("This lot has no cameras yet")).to_be_visible()

    site.call("POST", "lots/bare/cameras", {"name": "Gate"})
    for path, words in {
        "/lots/bare/calibration/": "Waiting for slots",
        "/lots/bare/label/": "Nothing to check right now",
        "/lots/bare/model/": "This lot is read by the shipped model",
        "/tokens/": "Site administrator",
        "/status/": "Embedded mode",
        "/lots/lost/": "There is no such lot",
        "/lost": "There is no such page",
    }.items():
        page.goto(site.url + path)
        expect(page.get_by_text(words)).to_be_visible()
        assert not faults_of(page), path

    page.goto(f"{site.url}/lots/bare/setup/#members")
    expect(page.get_by_role("heading", name="Members")).to_be_in_viewport()
    page.get_by_label("Username").fill("nobody")
    button(page, "Add member").click()
    expect(page.get_by_role("alert")).to_contain_text("No account has this name")
