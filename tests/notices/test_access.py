import pytest

from occupancy.models import Webhook
from occupancy.notices.outbox import queue_test_post
from tests.notices.conftest import NOTIFICATIONS
from tests.platform.test_odd_input import ODD
from tests.support.platform import Installed

ADMINS_ONLY = [
    ("patch", "limits/"),
    *(("get", path) for path in ("webhooks/", "deliveries/", "deliveries/{delivery}/")),
    *(("post", f"webhooks/{{webhook}}/{verb}/") for verb in ("test", "secret")),
    ("post", "deliveries/{delivery}/retry/"),
    ("post", "webhooks/"),
    ("patch", "webhooks/{webhook}/"),
    ("delete", "webhooks/{webhook}/"),
]
LIMIT = {"kind": "ev", "minutes": 5, "schedule": None}
CHOICES = {
    "email": "a@b.test",
    "pace": "digest",
    "lots": ["main"],
    "kinds": ["overstay"],
    "followed_lots": ["main"],
    "time_zone": "Asia/Tokyo",
    "digest_at": "06:30",
    "quiet_hours": [{"days": [0], "start": "22:00", "end": "06:00"}],
}


def test_webhooks_and_limits_are_their_own_lots_admins(installed, client_of):
    other = Installed("other")
    webhook = Webhook.objects.create(lot=other.lot, url="https://hooks.test/")
    keys = {"webhook": webhook.pk, "delivery": queue_test_post(webhook).pk}
    refusals = {"anonymous": 401, "outsider": 404, "viewer": 403, "manager": 403, "admin": 404}
    for who, status in refusals.items():
        client = client_of(who)
        for method, path in ADMINS_ONLY:
            if who != "admin" or "{" in path:
                url = f"{installed.api}/{path.format(**keys)}"
                assert getattr(client, method)(url).status_code == status, (who, path)
    assert client.get(f"{installed.api}/deliveries/").json()["count"] == 0
    assert client_of("viewer").get(f"{installed.api}/limits/").status_code == 200
    assert client_of("anonymous").get(NOTIFICATIONS).status_code == 401
    assert client.patch(NOTIFICATIONS, {"followed_lots": ["other"]}, "json").status_code == 400


def test_choices_come_back_as_they_were_saved(admin):
    told = {"can_mail": False, "unconfirmed_email": ""}
    assert admin.patch(NOTIFICATIONS, CHOICES, "json").json() == CHOICES | told
    everything = {"lots": None, "kinds": None}
    admin.patch(NOTIFICATIONS, everything, "json")
    assert admin.get(NOTIFICATIONS).json() == CHOICES | everything | told


@pytest.mark.parametrize(
    ("path", "body", "wrapped"),
    [
        (NOTIFICATIONS, CHOICES, None),
        ("{api}/webhooks/{key}/", {"url": "https://hooks.test/", "is_enabled": True}, None),
        ("{api}/limits/", {"nearly_full_percent": 5, "time_limits": [], "zones": []}, None),
        ("{api}/limits/", LIMIT, "time_limits"),
        ("{api}/limits/", {"viewpoint": 1, "index": 0, "schedule": None}, "zones"),
    ],
)
def test_odd_values_are_accepted_or_refused_clearly(installed, admin, path, body, wrapped):
    key = Webhook.objects.create(lot=installed.lot, url="https://hooks.test/").pk
    url = path.format(api=installed.api, key=key)
    for odd in ODD:
        for sent in (odd, *((body if wrapped else {}) | {field: odd} for field in body)):
            response = admin.patch(url, {wrapped: [sent]} if wrapped else sent, "json")
            assert response.status_code < 300 or response.json()["code"] == "invalid", sent
    assert admin.get(url).status_code == 200
