"""A real server, its scheduler and workers, real receivers and Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import lot
from tests.support.accessibility import faults_of
from tests.support.browser import chromium_page, sign_in
from tests.support.processes import eventually
from tests.support.receivers import mail_receiver, web_receiver
from tests.support.site import PASSWORD, USERNAME, running_site

ZONE = [[0.1, 0.1], [0.5, 0.1], [0.5, 0.3], [0.1, 0.3]]


@pytest.fixture
def running(tmp_path, monkeypatch):
    with web_receiver() as receiver, mail_receiver() as mailbox:
        for name, value in (receiver.environment | mailbox.environment).items():
            monkeypatch.setenv(name, value)
        with running_site(tmp_path, "embedded") as site, chromium_page() as page:
            yield site, page, receiver, mailbox


def test_an_admin_sets_up_webhooks_limits_and_emails(running):
    site, page, receiver, mailbox = running
    push = site.add_lot("main")
    view = site.call("GET", "lots/main/cameras")["results"][0]["viewpoints"][0]
    site.call("PUT", f"lots/main/viewpoints/{view}/layout", lot.layout() | {"no_parking": [ZONE]})
    sign_in(page, f"{site.url}/lots/main/webhooks/", USERNAME, PASSWORD)

    page.get_by_label("Address").fill("http://10.0.0.7/")
    page.get_by_role("button", name="Add webhook").click()
    expect(page.get_by_role("alert")).to_contain_text("private addresses are not allowed")
    page.get_by_label("Address").fill(receiver.url)
    page.get_by_role("combobox", name="Send").select_option("both")
    page.get_by_role("button", name="Add webhook").click()
    secret = page.locator(".secret").inner_text()
    receiver.answers = [503]
    page.get_by_role("button", name="Send a test").click()
    page.locator("summary", has_text="The receiver answered 503").click()
    page.get_by_role("button", name="Send again").click()
    expect(page.locator("summary")).to_contain_text("Delivered")
    assert not faults_of(page)

    page.goto(f"{site.url}/lots/main/setup/")
    page.get_by_label("Nearly full from").fill("90")
    page.get_by_role("button", name="Add time limit").click()
    page.get_by_label("Kind of slot").select_option("loading")
    page.get_by_label("Longest stay").fill("30")
    page.get_by_role("combobox", name="Gate, Main: zone 1").select_option("weekly")
    page.get_by_role("button", name="Save limits").click()
    expect(page.get_by_text("Limits saved.")).to_be_visible()
    limits = site.call("GET", "lots/main/limits")
    assert limits["time_limits"] == [{"kind": "loading", "minutes": 30, "schedule": None}]
    assert (limits["nearly_full_percent"], len(limits["zones"][0]["schedule"])) == (90, 1)

    page.goto(f"{site.url}/notifications/")
    page.get_by_label("Your email address").fill("kim@people.test")
    page.get_by_role("group", name="every slot's changes").get_by_label("Main").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    push(lot.frame())
    eventually(lambda: receiver.posts[-1].type == "slots.changed")
    assert len(receiver.posts[-1].verified(secret)["data"]["slots"]) == len(lot.NAMES)
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("summary", has_text="Delivered")).to_have_count(2)
    subjects = {message["Subject"] for message in mailbox.messages}
    assert subjects == {"A test from Parkweb", "Main: slots changed"}
    assert not faults_of(page)

    link = site.call("POST", "lots/main/invitations", {"role": "viewer"})["link"]
    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("Username").fill("lee")
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create account and join").click()
    page.get_by_role("link", name="Alerts").click()
    page.get_by_role("link", name="Get them by email").click()
    page.get_by_label("Your email address").fill("lee@people.test")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Open the link that was sent to lee@people.test")).to_be_visible()
    eventually(lambda: "lee@people.test" in mailbox.recipients)
    letter = mailbox.messages[mailbox.recipients.index("lee@people.test")]
    page.goto(re.search(r"http\S+", letter.get_content())[0])
    expect(page.get_by_text("Your address is confirmed.")).to_be_visible()
