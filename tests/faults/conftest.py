from contextlib import contextmanager

import pytest

from tests.faults.ledger import Ledger
from tests.support.receivers import web_receiver
from tests.support.site import running_site


@contextmanager
def faulty_site(folder, mode):
    environment = {"PARKWEB_WEBHOOK_NETWORKS": "127.0.0.1", "PARKWEB_PUBLIC_RATE_LIMIT": "0"}
    with running_site(folder, mode, **environment) as running:
        yield running


@pytest.fixture
def ledger(site, request):
    slug = request.node.name.lower().replace("[", "_").strip("]")[-40:]
    with web_receiver() as receiver, Ledger(site, slug, receiver) as opened:
        yield opened
