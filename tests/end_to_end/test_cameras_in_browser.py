import pytest
from playwright.sync_api import expect

from tests.cameras.pictures import moved
from tests.cameras.test_video import video
from tests.end_to_end.test_editor_in_browser import button, outer_corners, save
from tests.support import cameras, lot
from tests.support.accessibility import faults_of
from tests.support.browser import Stage, sign_in
from tests.support.site import PASSWORD, USERNAME, running_site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("cameras"), "embedded") as running:
        yield running


def test_from_a_new_lot_through_an_rtsp_camera_and_the_row_tool_to_a_live_map(site, page, tmp_path):
    with cameras.rtsp_camera(tmp_path) as camera, camera.publishing("stream1") as url:
        sign_in(page, site.url, USERNAME, PASSWORD)
        page.get_by_label("Name", exact=True).fill("North")
        button(page, "Add lot").click()
        page.get_by_label("Camera name").fill("Gate")
        page.get_by_label("Source").select_option("rtsp")
        page.get_by_label("Seconds between frames").fill("1")
        page.get_by_label("Address", exact=True).fill(camera.url.removeprefix("rtsp://"))
        page.get_by_label("Maker").select_option("TP-Link")
        expect(page.get_by_label("Address", exact=True)).to_have_value(url)
        button(page, "Test camera").click()
        expect(page.get_by_text("Sign-in failed")).to_be_visible()
        assert not faults_of(page)
        page.get_by_label("Camera's user name").fill(cameras.USERNAME)
        page.get_by_label("Camera's password").fill(cameras.PASSWORD)
        button(page, "Test camera").click()
        expect(page.get_by_alt_text("What the camera sent")).to_be_visible()
        button(page, "Add camera").click()

        page.get_by_role("link", name="Draw slots and masks").click()
        stage = Stage(page)
        expect(stage.svg.locator("image[href]")).to_be_visible()
        stage.svg.press("r")
        page.get_by_role("spinbutton", name="Slots").fill("6")
        for row in "AB":
            for corner in outer_corners(row):
                stage.click(corner)
            page.keyboard.press("Enter")
        save(page)
        page.get_by_role("link", name="Map").click()
        free = page.locator('[data-count="free"]')
        expect(free).to_have_text("7")

        camera.frame = moved(lot.frame(("B1",)), down=0.07)
        expect(page.locator('.plan [data-state="unknown"]')).to_have_count(12)
        page.get_by_role("link", name="Alerts").click()
        page.get_by_role("link", name="See to the camera").click()
        button(page, "Realign").click()
        button(page, "Accept these outlines").click()
        expect(page.get_by_text("This frame is now the reference")).to_be_visible()
        page.get_by_role("link", name="Map").click()
        expect(free).to_have_text("11")


def test_a_bad_video_adds_no_camera_and_a_good_one_plays(site, page):
    site.call("POST", "lots", {"slug": "film", "name": "Film"})
    sign_in(page, f"{site.url}/lots/film/setup/", USERNAME, PASSWORD)
    page.get_by_label("Camera name").fill("Recording")
    page.get_by_label("Source").select_option("video")
    for data, outcome in ((b"junk", "the file is not an MP4"), (video(), "Video file, every 30 s")):
        upload = {"name": "lot.mp4", "mimeType": "video/mp4", "buffer": data}
        page.get_by_label("Video, up to 2 GB").set_input_files(upload)
        button(page, "Add camera").click()
        expect(page.get_by_text(outcome)).to_be_visible()
    expect(page.get_by_role("listitem").get_by_text("Live", exact=True)).to_have_count(1)
    assert site.call("GET", "lots/film/cameras")["count"] == 1
