from playwright.sync_api import expect

from tests.support import lot
from tests.support.accessibility import faults_of
from tests.support.browser import chromium_page, sign_in
from tests.support.site import PASSWORD, USERNAME, running_site


def test_an_admin_picks_a_method_and_asks_why(tmp_path):
    with running_site(tmp_path, "embedded") as site, chromium_page() as page:
        site.add_lot("north")(lot.frame())
        sign_in(page, f"{site.url}/lots/north/label/", USERNAME, PASSWORD)
        page.get_by_role("button", name="Why?").click()
        why = page.get_by_role("dialog")
        expect(why.get_by_role("img", name="Heat map")).to_have_count(2)
        assert not faults_of(page)
        assert why.get_by_role("img", name="Heat map").first.evaluate("image => image.naturalWidth")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_text("12 labels so far")).to_be_visible()

        page.get_by_role("link", name="Model", exact=True).click()
        page.get_by_text("Advanced").click()
        page.get_by_label("Method").select_option(label="SIFT keypoint count")
        page.get_by_role("button", name="Retrain").click()
        expect(page.get_by_text("Too little evidence")).to_be_visible(timeout=240_000)
        page.get_by_role("button", name="Why?").first.click()
        why.get_by_role("img").first.click()
        expect(why.get_by_text("counts SIFT keypoints")).to_be_visible()
        why.get_by_label("Model").select_option(label="Shipped model")
        expect(why.get_by_role("img", name="Feature maps")).to_have_count(2)
