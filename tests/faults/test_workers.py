"""A worker dies, stalls or is swamped."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.faults.conftest import faulty_site
from tests.faults.ledger import frame
from tests.support.processes import eventually
from tests.support.receivers import HANG


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with faulty_site(tmp_path_factory.mktemp("workers"), "production") as running:
        yield running


@contextmanager
def stalled(process):
    process.popen.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.popen.send_signal(signal.SIGCONT)


def test_killed_in_mid_frame_and_in_mid_delivery(site, ledger):
    assert ledger.label("A1") == 200
    ledger.check()
    ledger.receiver.answers.append(HANG)
    ledger.show("occupied")
    eventually(lambda: not ledger.receiver.answers)
    with ledger.connect() as blocker:
        # The worker gets as far as changing the slot, and waits to write that into the history.
        blocker.cursor().execute("LOCK occupancy_statechange IN EXCLUSIVE MODE")
        assert ledger.push(frame("free")).status_code == 202
        eventually(lambda: ledger.query("SELECT 1 FROM pg_locks WHERE NOT granted"))
        site.restart_worker(signal.SIGKILL)
    assert ledger.public_states()["A2"] == "occupied"
    ledger.show("free")
    interrupted = ledger.receiver.posts[1].id
    eventually(lambda: [post.id for post in ledger.receiver.posts].count(interrupted) == 2, 90)
    ledger.check()


def test_ten_times_too_many_frames_are_dropped_and_the_newest_is_read(site, ledger):
    with stalled(site.worker), ThreadPoolExecutor(4) as cameras:
        flood = [frame(state) for state in ("occupied", "free") * 100]
        assert {answer.status_code for answer in cameras.map(ledger.push, flood)} <= {202, 503}
        ledger.push(frame("occupied"))
    # Read in order, the backlog would change the slot's state two hundred times.
    eventually(lambda: ledger.public_states()["A2"] == "occupied")
    ledger.shown.append("occupied")
    ledger.show("free")
    ledger.check()


def test_repeated_frames_change_nothing_and_a_late_one_is_not_read(site, ledger):
    for _ in range(5):
        assert ledger.push(frame("free")).status_code == 202
    ledger.show("occupied")
    (camera,) = site.call("GET", f"lots/{ledger.slug}/cameras")["results"]
    eventually(lambda: site.call("GET", f"lots/{ledger.slug}/labels/summary")["frames"] == 2)
    with stalled(site.worker):
        ledger.push(frame("free"))
        ledger.query(f"UPDATE occupancy_camera SET interval_s = 0.2 WHERE id = {camera['key']}")
        time.sleep(11)  # What such a camera's readings last.
    time.sleep(1)
    assert ledger.history() == ["free", "occupied"]


def test_a_clock_that_is_put_back_an_hour_shuts_no_frame_out(site, ledger):
    of_lot = f"WHERE lot_id = {ledger.key}"
    ledger.query(
        "UPDATE occupancy_viewpoint SET read_at = read_at + interval '1 hour', "
        "fresh_until = fresh_until + interval '1 hour' "
        f"WHERE camera_id IN (SELECT id FROM occupancy_camera {of_lot});"
        "UPDATE occupancy_statechange SET at = at + interval '1 hour' "
        f"WHERE slot_id IN (SELECT id FROM occupancy_slot {of_lot})"
    )
    ledger.shown.append("unknown")
    ledger.show("occupied")
    ledger.check()


def test_a_damaged_model_gives_way_to_the_shipped_one(site, ledger):
    (site.folder / "data/files/damaged.pwm").write_bytes(b"PK\x03\x04 and then nothing")
    ledger.query(
        "UPDATE occupancy_lot SET model_key = 'damaged.pwm', model_digest = 'of the whole file' "
        f"WHERE id = {ledger.key}"
    )
    ledger.show("occupied")
    cameras = f"lots/{ledger.slug}/cameras"
    eventually(lambda: "model file is damaged" in site.call("GET", cameras)["results"][0]["fault"])
    ledger.check()
