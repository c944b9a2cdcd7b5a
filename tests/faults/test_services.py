"""Redis or PostgreSQL crashes and comes back, while Parkweb's own processes keep running."""

import json
import signal
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed

from tests.faults.conftest import faulty_site
from tests.faults.ledger import frame
from tests.support.processes import eventually
from tests.support.site import next_message


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with faulty_site(tmp_path_factory.mktemp("services"), "production") as running:
        yield running


def is_withdrawn(socket, name):
    """Whether the socket says that the slot is unknown, or ends and so claims nothing."""
    with suppress(ConnectionClosed):
        while {"id": name, "state": "unknown"} not in json.loads(socket.recv(40)).get("slots", ()):
            pass
    return True


@pytest.mark.parametrize(
    ("name", "crash"), [("Redis", signal.SIGKILL), ("PostgreSQL", signal.SIGQUIT)]
)
def test_a_restart_loses_nothing(site, ledger, name, crash):
    service = site.processes[name]
    ledger.add_doomed_camera()
    with site.socket(ledger.slug) as socket:
        next_message(socket, "snapshot")
        assert ledger.label("A1") == 200
        ledger.show("occupied")
        service.stop(crash)
        try:
            refusal = ledger.push(frame("free"))
            assert (refusal.status_code, refusal.json()["code"]) == (503, "unavailable")
            ledger.label("A3")
            assert is_withdrawn(socket, "Z1")
            eventually(lambda: ledger.public_states().get("Z1") != "free")
        finally:
            service.start()
    ledger.show("free")
    with site.socket(ledger.slug, site.token) as socket:
        next_message(socket, "snapshot")
        ledger.show("occupied")
        assert next_message(socket, "update")["slots"] == [{"id": "A2", "state": "occupied"}]
        # Each queue's workers have found their own queue again.
        site.call("PATCH", f"lots/{ledger.slug}/parking-settings", {"grace_s": 1})
        ledger.push(frame("occupied"))
        next_message(socket, "vehicles", "calibration", timeout_s=90)
    assert ledger.label("A4") == 200
    ledger.check(alerts=["camera_offline"])
