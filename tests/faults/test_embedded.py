"""The embedded server is killed, or cannot write."""

import resource
import signal

import pytest

from tests.faults.conftest import faulty_site
from tests.faults.ledger import frame
from tests.faults.test_services import is_withdrawn
from tests.support.processes import eventually
from tests.support.site import next_message


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with faulty_site(tmp_path_factory.mktemp("embedded"), "embedded") as running:
        yield running


def test_killed_with_work_in_its_queues(site, ledger):
    ledger.add_doomed_camera()
    ledger.show("occupied")
    assert ledger.label("A1") == 200
    ledger.push(frame("free"))
    site.restart_worker(signal.SIGKILL)
    ledger.show("free")
    ledger.check(alerts=["camera_offline"])
    assert ledger.public_states()["Z1"] == "unknown"


def test_a_full_disk(site, ledger):
    """A limit on the size of files fails every write as a full disk does, and needs no mount."""
    ledger.add_doomed_camera()
    assert ledger.label("A1") == 200
    server, unlimited = site.server.popen.pid, resource.RLIM_INFINITY
    with site.socket(ledger.slug) as socket:
        next_message(socket, "snapshot")
        resource.prlimit(server, resource.RLIMIT_FSIZE, (0, unlimited))
        try:
            assert ledger.label("A3") == 503
            ledger.push(frame("occupied"))
            assert is_withdrawn(socket, "Z1")
            eventually(lambda: ledger.public_states().get("Z1") == "unknown")
        finally:
            resource.prlimit(server, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    ledger.show("occupied")
    assert ledger.label("A3") == 200
    ledger.check(alerts=["camera_offline"])
