"""Names that look like markup, formulas, headers or paths stay text wherever they go."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path, PureWindowsPath

from django.utils import timezone
from playwright.sync_api import expect

from occupancy.alerts import inbox
from occupancy.models import Delivery
from tests.access.rules import RULES, SQUARE
from tests.access.world import furnish
from tests.notices.conftest import deliver, mailbox, receiver, subscribe  # noqa: F401
from tests.support import lot
from tests.support.browser import Stage, chromium_page, sign_in
from tests.support.processes import eventually
from tests.support.site import PASSWORD, USERNAME
from training.models import Label

FORMULA = '=1+1,"<b>";{0}%s'
HOLDS_ALL = """(names) => {
  const typed = [...document.querySelectorAll("input, textarea")].map((field) => field.value);
  return names.every((name) => (document.body.textContent + typed).includes(name));
}"""
HEADERS = "é\r\nBcc: x@else.test\r\n\r\n=?utf-8?q?a?="


def markup(what):
    """Short enough for a slot, and with no slash, so that it also serves as a file's name."""
    return f"'\"><u class=evil>{what}&lt;{{{{7}}}}"


def test_exports_and_their_headers(installed, admin):
    keys = furnish(installed, FORMULA)
    installed.lot.name = HEADERS
    installed.lot.save(update_fields=["name"])
    installed.lot.training_frames.update(name=f"{FORMULA}\r\n.jpg")
    Label.objects.update(source="person")
    paths = [f"history/export/?report={r}" for r in ("slots", "occupancy", "dwell", "heat-map")]
    paths += [f"labels/export/?kind={k}&images={i}" for k in ("csv", "coco") for i in (0, 1)]
    paths += [f"viewpoints/{{viewpoint}}/layout/export/?kind={k}" for k in ("parkweb", "coco")]
    named = []
    for path in [*paths, "models/{version}/file/"]:
        answer = admin.get(f"{installed.api}/{path.format(**keys)}")
        assert re.fullmatch(r'attachment; filename="[\w.-]+"', answer["Content-Disposition"])
        files = {answer["Content-Disposition"][:-1]: answer.getvalue()}
        if path.endswith("images=1"):
            with zipfile.ZipFile(io.BytesIO(*files.values())) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
            assert all(".." not in PureWindowsPath(n).parts for n in files)
        for name, data in files.items():
            if name.endswith(".csv"):
                rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
                cells = [cell for row in rows for cell in row]
                assert not any(cell.startswith(("=", "+", "@")) for cell in cells), path
                named.append(f"'{FORMULA}" in cells)
            elif name.endswith(".json"):
                named.append(json.dumps(FORMULA) in json.dumps(json.loads(data)))
    assert named.count(False) == 3  # Three of the reports hold no names.


def test_no_answer_is_html_or_has_a_name_in_its_headers(installed, admin):
    keys = furnish(installed, markup("name"))
    for rule in RULES:
        if rule.method == "GET" and rule.least != "site_admin" and "why" not in rule.path:
            answer = admin.get(rule.path.format(**keys), headers={"Accept": "text/html"})
            assert answer.status_code == 200 and "html" not in answer["Content-Type"], rule
            assert "evil" not in str(answer.headers), rule


def test_emails_and_webhooks(installed, admin, subscribe, mailbox, receiver, deliver):  # noqa: F811
    subscribe()
    for path, body in (
        ("", {"name": HEADERS}),
        (f"cameras/{installed.camera.pk}/", {"name": HEADERS}),
    ):
        assert admin.patch(f"{installed.api}/{path}", body, "json").status_code == 200
    admin.post(f"{installed.api}/webhooks/", {"url": receiver.url}, "json")
    admin.post(
        f"{installed.api}/invitations/", {"role": "viewer", "email": "a@people.test"}, "json"
    )
    for path, field in (("invitations/", "email"), ("webhooks/", "url")):
        split = {
            "role": "viewer",
            field: f"{receiver.url if field == 'url' else 'a@b.test'}{HEADERS}",
        }
        assert field in admin.post(f"{installed.api}/{path}", split, "json").json()["fields"]
    installed.lot.refresh_from_db()
    installed.camera.refresh_from_db()
    inbox.raise_camera_alert(installed.camera, "camera_moved", timezone.now(), HEADERS)
    deliver(30)
    assert not Delivery.objects.exclude(status="delivered").exists()
    assert sorted(mailbox.recipients) == ["a@people.test", "manager@people.test"]
    for message in mailbox.messages:
        assert " ".join(HEADERS.split()) in message["Subject"]
        assert (message["Bcc"], message.get_content_type()) == (None, "text/plain")
    (post,) = receiver.posts
    assert "bcc" not in post.headers and json.dumps(HEADERS) in json.dumps(json.loads(post.body))


def test_pages(site):
    with chromium_page() as page:
        fill(site)
        complaints = []
        page.on("console", lambda m: "Content Security" in m.text and complaints.append(m.text))
        sign_in(page, f"{site.url}/", USERNAME, PASSWORD)

        def shows(*names):
            # A browser escapes the quote in a file's name, and Django unescapes its entity.
            ends = [f">{name}" + "&lt;{{7}}" * (name != "file") for name in names]
            page.wait_for_function(HOLDS_ALL, arg=ends)
            page.wait_for_load_state("networkidle")
            assert page.locator("u").count() == 0, page.url

        tabs = re.findall(r'\{ path: "(\w*)"', Path("frontend/src/pages/LotPage.tsx").read_text())
        assert set(tabs) == TABS.keys()
        for tab, names in TABS.items():
            page.goto(f"{site.url}/lots/north/{tab}{'/' * bool(tab)}")
            shows("lot", *names)
            assert markup("lot") in page.title()
            if tab == "editor":
                Stage(page).click(lot.OUTLINES.polygons[0].mean(axis=0) * (lot.WIDTH, lot.HEIGHT))
                shows("slot")
        for path, names in PAGES.items():
            page.goto(site.url + path)
            shows(*names)
        link = site.call("POST", "lots/north/invitations", {"role": "viewer"})["link"]
        page.goto(link)
        shows("lot")
        page.context.clear_cookies()
        page.goto(f"{site.url}/accounts/login/?next={markup('next')}")
        page.get_by_label("Username").fill(markup("user"))
        page.get_by_label("Password").fill("wrong")
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("correct username")).to_be_visible()
        shows("user")
        assert not complaints


# By tab and by page: the names that it must show. Alerts take a while to come, so they are last.
TABS = {
    "": ("slot", "level", "camera"),
    "history": ("slot",),
    "accuracy": (),
    "editor": ("camera", "view"),
    "calibration": ("camera",),
    "plan": ("level",),
    "label": ("camera",),
    "import": ("file", "row"),
    "model": (),
    "setup": ("camera", "view", "address", "price"),
    "webhooks": ("webhook",),
    "activity": ("token", "camera", "level"),
    "alerts": ("silent",),
}
PAGES = {
    "/": ("lot",),
    "/tokens/": ("token",),
    "/apps/": ("app",),
    "/notifications/": ("lot",),
    "/status/": (),
    "/p/north/": ("lot", "level", "slot", "address", "price"),
    "/p/north/sign/": ("lot",),
}


def fill(site):
    token = site.call("POST", "tokens", {"name": markup("token")})["token"]
    site.http.headers["Authorization"] = f"Bearer {token}"
    push = site.add_lot("north", name=markup("lot"), is_public=True)
    for kind in ("camera", "level", "viewpoint", "slot"):
        for row in site.call("GET", f"lots/north/{kind}s")["results"][:1]:
            name = markup(kind.removesuffix("point"))
            site.call("PATCH", f"lots/north/{kind}s/{row['key']}", {"name": name, "id": name})
    silent = site.call("POST", "lots/north/cameras", {"name": markup("silent"), "interval_s": 0.2})
    site.call("POST", "lots/north/viewpoints", {"camera": silent["key"], "name": markup("view")})
    roof = site.call("POST", "lots/north/levels", {"name": "Roof", "position": 1})["key"]
    site.call("POST", "lots/north/slots", {"id": "R1", "level": roof, "plan_outline": SQUARE})
    site.call("PATCH", "lots/north/listing", {name: markup(name) for name in ("address", "price")})
    site.call("POST", "apps", {"name": markup("app")})
    # A user's name is refused instead. The webhook is off, so nothing is sent to it.
    account = {"username": markup("user"), "password": PASSWORD}
    assert "username" in site.http.post("/api/v1/manage/users/", json=account).json()["fields"]
    address = "https://hooks.test/" + markup("webhook").replace(" ", "/")
    site.call("POST", "lots/north/webhooks", {"url": address, "is_enabled": False})
    push(lot.frame())
    eventually(lambda: site.call("GET", "lots/north")["availability"]["free"])
    site.call("POST", "lots/north/audits", {"size": 12, "hours": 0})
    rows = [("frame", "slot", "state"), ("a.jpg", "A2", "free"), ("a.jpg", "A3", markup("row"))]
    csv.writer(table := io.StringIO()).writerows(rows)
    files = [("files", (markup("file") + ".csv", table.getvalue().encode()))]
    site.call("POST", "lots/north/imports", files=[*files, ("files", ("a.jpg", lot.frame(())))])
