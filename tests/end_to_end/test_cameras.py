import json
import signal
from pathlib import Path

from tests.support import lot
from tests.support.cameras import CREDENTIALS, PASSWORD, http_camera, rtsp_camera
from tests.support.processes import Parkweb, eventually, free_port, run_command


def add_camera(site, slug, slots=None, **fields):
    camera = site.call("POST", f"lots/{slug}/cameras", {"name": "Gate", **fields})
    layout = {"slots": lot.layout()["slots"] if slots is None else slots}
    site.call("PUT", f"lots/{slug}/viewpoints/{camera['viewpoints'][0]}/layout", layout)
    return f"lots/{slug}/cameras/{camera['key']}"


def states(site, slug):
    return {slot["id"]: slot["state"] for slot in site.call("GET", f"lots/{slug}/map")["slots"]}


def command_lines_below(pid):
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    own = Path(f"/proc/{pid}/cmdline").read_text()
    return own + "".join(map(command_lines_below, children.split()))


def test_cameras_that_hang_delay_no_other_and_leak_no_password(site, tmp_path):
    site.call("POST", "lots", {"slug": "busy", "name": "Busy", "debounce_s": 0})
    with http_camera() as bad, rtsp_camera(tmp_path) as good, good.publishing() as url:
        # Several times the workers' threads.
        stuck = [
            add_camera(site, "busy", [], source="snapshot", config={"url": address}, **CREDENTIALS)
            for address in [f"{bad.url}/{path}" for path in ("hanging", "slow", "slow_headers")] * 8
        ]
        eventually(lambda: len(bad.requests) >= len(stuck))
        add_camera(site, "busy", source="rtsp", config={"url": url}, interval_s=0.5, **CREDENTIALS)
        eventually(lambda: states(site, "busy") == lot.states())
        assert site.call("GET", stuck[-1])["fault"] == "", "it is still waited for"
        assert PASSWORD not in command_lines_below(site.server.popen.pid)
        good.frame = lot.frame(("B1",))
        eventually(lambda: states(site, "busy") == lot.states(("B1",)))
    eventually(lambda: "Capture failed" in site.call("GET", stuck[-1])["fault"])
    site.call("DELETE", "lots/busy")
    logs = "".join(path.read_text() for path in site.folder.glob("*.log"))
    assert "p@ss" not in logs
    assert "p%40ss" not in logs
    assert "Traceback" not in logs


def write_config(path, server, *cameras):
    tables = (
        "[[cameras]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in c.items())
        for c in cameras
    )
    path.write_text(f'server = "{server}"\n{"".join(tables)}')
    return path


def test_the_relay_pushes_local_cameras_and_outlasts_a_camera_and_the_server(
    embedded_site, tmp_path
):
    site, port, slots, tokens = embedded_site, free_port(), lot.layout()["slots"], []
    site.call("POST", "lots", {"slug": "far", "name": "Far", "debounce_s": 0})
    for seen in (slots[:6], slots[6:]):
        camera = add_camera(site, "far", seen, interval_s=600)
        tokens.append(site.call("POST", f"{camera}/token")["token"])
    url = f"http://127.0.0.1:{port}/mjpeg?auth=digest"
    uploads = lot.write_files(tmp_path / "uploads", {"1.jpg": lot.frame()})
    config = write_config(
        tmp_path / "relay.toml",
        site.url,
        {"name": "Gate", "token": tokens[0], "url": url, "interval_s": 0.3, **CREDENTIALS},
        {"token": tokens[1], "folder": str(uploads), "interval_s": 1},
        {"name": "Old", "token": "pwc_replaced", "folder": str(uploads)},
    )
    with Parkweb(tmp_path, "relay", config, PARKWEB_DATA_DIR=str(tmp_path / "unused")) as relay:
        relay.wait_for("Gate: connection failed")
        relay.wait_for("Old: the server refuses its frames: The camera token is wrong")
        with http_camera(port) as web:
            eventually(lambda: states(site, "far") == lot.states())
            site.server.stop(signal.SIGKILL)
            relay.wait_for("Gate: the server cannot be reached")
            site.start_server()
            web.frame = lot.frame(("A2", "B1"))
            lot.write_files(uploads, {"2.jpg": web.frame})
            eventually(lambda: states(site, "far") == lot.states(("A2", "B1")))
        assert relay.stop(signal.SIGTERM) == 0
        assert not any(secret in relay.output for secret in (PASSWORD, *tokens))
    assert not (tmp_path / "unused").exists()


def test_the_relay_names_a_fault_in_its_file_without_quoting_it(tmp_path):
    camera = {"token": "pwc_x", "url": "rtsp://admin:hunter2@camera.test/"}
    result = run_command("relay", write_config(tmp_path / "a.toml", "http://server.test", camera))
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cameras[0]: put the user name and password in their own fields" in result.stderr
    assert "hunter2" not in result.stderr
