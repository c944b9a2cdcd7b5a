from datetime import timedelta
from ipaddress import ip_network

import pytest
from celery import current_app
from django.contrib.auth.models import User
from django.utils import timezone

from occupancy.notices.dispatch import dispatch_deliveries
from occupancy.notices.gathering import gather_notices
from occupancy.notices.sending import Drain
from tests.cameras.conftest import certificate, names  # noqa: F401  Nothing connects beyond loopback.
from tests.support.receivers import SENDER, mail_receiver, web_receiver

NOTIFICATIONS = "/api/v1/manage/notifications/"


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with web_receiver() as server:
        yield server


def use_mail_server(settings, server):
    settings.SMTP_HOST, settings.SMTP_PORT = "127.0.0.1", server.port
    settings.SMTP_SECURITY, settings.DEFAULT_FROM_EMAIL = "none", SENDER
    settings.SITE_URL = "https://parking.test"


@pytest.fixture
def mailbox(settings):
    with mail_receiver() as server:
        use_mail_server(settings, server)
        yield server


class Courier:
    """The scheduler and a worker, in step with the test's clock. `queue` is the broker."""

    def __init__(self):
        self.queue = []

    def send_task(self, name, arguments, **options):
        if name.startswith("delivery."):
            self.queue.append((name, arguments))

    def work(self, now):
        while self.queue:
            name, arguments = self.queue.pop(0)
            if name == "delivery.drain":
                Drain(*arguments, lambda: now).run()
            else:
                gather_notices(*arguments, now)

    def __call__(self, *times):
        """Sends all that is due at each time, or that many seconds from now."""
        for at in times or (0,):
            now = timezone.now() + timedelta(seconds=at) if isinstance(at, int | float) else at
            for _ in ("gather", "send"):
                dispatch_deliveries(now)
                self.work(now)


@pytest.fixture
def deliver(installed, monkeypatch):
    courier = Courier()
    monkeypatch.setattr(current_app, "send_task", courier.send_task)
    return courier


@pytest.fixture
def add_webhook(installed, admin, receiver):
    def add(**fields):
        made = admin.post(f"{installed.api}/webhooks/", {"url": receiver.url} | fields, "json")
        assert made.status_code == 201, made.text
        return made.json()

    return add


@pytest.fixture
def subscribe(client_of, mailbox):
    def choose(who="manager", **choices):
        client = client_of(who)
        User.objects.filter(username=who).update(email=f"{who}@people.test")
        saved = client.patch(NOTIFICATIONS, {"pace": "at_once"} | choices, "json")
        assert saved.status_code == 200, saved.text
        return client

    return choose
