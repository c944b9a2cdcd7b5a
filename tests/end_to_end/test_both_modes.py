"""The same behaviour from one embedded process, and from PostgreSQL, Redis and separate workers."""

import json
import signal
import time

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support import lot
from tests.support.processes import eventually
from tests.support.site import PASSWORD, next_message


def by_name(message):
    return {slot["id"]: slot["state"] for slot in message["slots"]}


def test_a_pushed_frame_reaches_the_socket_and_the_public_api(site):
    push = site.add_lot("north", is_public=True)
    with site.socket("north") as anyone, site.socket("north", site.token) as member:
        snapshot = json.loads(anyone.recv(30))
        next_message(member, "snapshot")
        assert set(by_name(snapshot).values()) == {"unknown"}
        push(lot.frame())
        assert by_name(json.loads(anyone.recv(30))) == lot.states()
        next_message(member, "frame")
        time.sleep(6)  # Longer than Redis clients' default timeout.
        push(lot.frame((*lot.SOME, "A2")))
        update = {
            "type": "update",
            "seq": snapshot["seq"] + 2,
            "slots": [{"id": "A2", "state": "occupied"}],
        }
        assert json.loads(anyone.recv(30)) == update
    counts = httpx.get(f"{site.url}/api/v1/lots/north/availability/", trust_env=False).json()
    assert (counts["free"], counts["occupied"], counts["total"]) == (6, 6, 12)
    assert site.http.get("/healthz").json() == {"status": "ok"}


def test_a_watched_folder_is_captured_and_expires_when_it_falls_silent(site, tmp_path):
    site.call("POST", "lots", {"slug": "yard", "name": "Yard"})
    source = {"source": "folder", "config": {"path": str(tmp_path)}, "interval_s": 0.3}
    camera = site.call("POST", "lots/yard/cameras", {"name": "Folder", **source})
    site.call("PUT", f"lots/yard/viewpoints/{camera['viewpoints'][0]}/layout", lot.layout())
    with site.socket("yard", site.token) as socket:
        next_message(socket, "snapshot")
        lot.write_files(tmp_path, {"a.jpg": lot.frame()})
        assert by_name(next_message(socket, "update")) == lot.states()
        assert by_name(next_message(socket, "update")) == dict.fromkeys(lot.NAMES, "unknown")


def test_a_private_lots_socket_is_for_members_and_closes_when_access_ends(site):
    site.add_lot("staff", is_public=True)
    site.call("POST", "users", {"username": "kim", "password": PASSWORD})
    membership = site.call("POST", "lots/staff/members", {"username": "kim", "role": "viewer"})
    with httpx.Client(base_url=site.url, trust_env=False) as browser:
        csrf = browser.get("/accounts/login/").cookies["parkweb_csrf"]
        browser.post(
            "/accounts/login/",
            data={"username": "kim", "password": PASSWORD, "csrfmiddlewaretoken": csrf},
        )
        cookie = f"parkweb_session={browser.cookies['parkweb_session']}"
    with (
        site.socket("staff") as anyone,
        site.socket("staff", Cookie=cookie, Origin=site.url) as kim,
    ):
        next_message(anyone, "snapshot")
        site.call("PATCH", "lots/staff", {"is_public": False})
        with pytest.raises(ConnectionClosed, match="4403"):
            next_message(anyone, "update")
        for headers in (
            {},
            {"token": "pwu_guess"},
            {"Cookie": cookie, "Origin": "https://other.example"},
        ):
            with pytest.raises(InvalidStatus, match="403"), site.socket("staff", **headers):
                pass
        kim.send("ping")
        next_message(kim, "pong")
        site.call("DELETE", f"lots/staff/members/{membership['key']}")
        with pytest.raises(ConnectionClosed, match="4403"):
            next_message(kim, "update")


def start_run(site, slug, socket):
    """Returns the run's address once it is training."""
    key = site.call("POST", f"lots/{slug}/runs")["key"]
    while not next_message(socket, "job", timeout_s=90)["progress"].get("curves"):
        pass
    return f"lots/{slug}/runs/{key}"


def test_a_run_can_be_cancelled_and_never_stalls_the_map(site):
    push = site.add_lot("busy")
    with site.socket("busy", site.token) as socket:
        push(lot.frame())
        eventually(lambda: site.call("GET", "lots/busy/labels/summary")["frames"])
        run = start_run(site, "busy", socket)
        push(lot.frame((*lot.SOME, "A2")))
        assert by_name(next_message(socket, "update")) == {"A2": "occupied"}
    assert site.call("POST", f"{run}/cancel")["status"] == "cancelled"
    time.sleep(2)
    progress = site.call("GET", run)["progress"]
    time.sleep(1)
    assert site.call("GET", run)["progress"] == progress


def test_a_killed_workers_run_is_done_again_exactly_once(site):
    site.add_lot("learning")
    job = site.call(
        "POST",
        "lots/learning/imports",
        files={"files": ("a.zip", lot.zipped(lot.labelled_files(4)))},
    )
    site.finished(f"lots/learning/imports/{job['key']}")
    site.call("POST", f"lots/learning/imports/{job['key']}/confirm")
    assert site.finished(f"lots/learning/imports/{job['key']}")["report"]["new"] == 48
    with site.socket("learning", site.token) as socket:
        run = start_run(site, "learning", socket)
    site.restart_worker(signal.SIGKILL)
    finished = site.finished(run)
    assert (finished["status"], finished["version"]) == ("done", 1)
    assert finished["report"]["overall"]["candidate"]["errors"] == 0
    assert site.call("GET", "lots/learning/models")["count"] == 1
