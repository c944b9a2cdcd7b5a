from tests.desk.conftest import frame
from tests.platform.test_odd_input import ODD
from tests.support.platform import Installed

ALL = {"camera": None, "since": None, "until": None}
SAMPLE = "audits/{audit}/samples/{sample}"
# Method, path below the lot, body, and the least that may do it.
RULES = [
    ("get", "slots/{slot}/timeline/", None, "viewer"),
    ("put", "slots/{slot}/correction/", {"corrected_to": "free"}, "manager"),
    ("delete", "slots/{slot}/correction/", None, "manager"),
    ("post", "slots/close/", {"slots": ["A2"], "until": None}, "manager"),
    ("post", "slots/reopen/", {"slots": ["A2"]}, "manager"),
    ("patch", "slots/{slot}/", {"closed_until": None}, "manager"),
    ("post", "audits/", {"size": 1, "hours": 0}, "manager"),
    ("get", "audits/", None, "manager"),
    ("get", "audits/{audit}/samples/", None, "manager"),
    ("get", f"{SAMPLE}/picture/", None, "manager"),
    ("put", f"{SAMPLE}/answer/", {"answer": "free"}, "manager"),
    ("post", "invitations/", {"role": "viewer", "email": ""}, "admin"),
    *(("get", path, None, "admin") for path in ("invitations/", "activity/", "retention/")),
    ("patch", "retention/", {"frames_days": 1, "events_days": 2}, "admin"),
    ("post", "erasure/count/", ALL, "admin"),
    ("post", "erasure/", ALL, "admin"),
    ("delete", "audits/{audit}/", None, "admin"),
]


def requests_in(installed, site_admin):
    installed.show(frame())
    site_admin.post(f"{installed.api}/audits/", {"size": 1, "hours": 0}, format="json")
    audit = installed.lot.audits.get()
    keys = {"slot": installed.slot("A1").pk, "audit": audit.pk, "sample": audit.samples.get().pk}
    return [(method, path.format(**keys), body, least) for method, path, body, least in RULES]


def test_another_lots_things_are_out_of_reach(installed, admin, client_of):
    other = Installed("other")
    for method, path, body, _ in requests_in(other, client_of("site_admin")):
        if any(letter.isdigit() for letter in path):
            sent = getattr(admin, method)(f"{installed.api}/{path}", body, format="json")
            assert sent.status_code == 404, path
    theirs = ALL | {"camera": other.camera.pk}
    assert admin.post(f"{installed.api}/erasure/", theirs, format="json").status_code == 400
    admin.post(f"{installed.api}/erasure/", ALL, format="json")
    assert other.lot.training_frames.get().read() == frame()


def test_odd_values_are_accepted_or_refused_clearly(installed, client_of):
    client = client_of("site_admin")
    for method, path, body, _ in requests_in(installed, client):
        for odd in (*ODD, "9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z") if body else ():
            for sent in (odd, *(body | {field: odd} for field in body)):
                response = getattr(client, method)(f"{installed.api}/{path}", sent, format="json")
                assert response.status_code < 300 or response.json()["code"] == "invalid", sent
