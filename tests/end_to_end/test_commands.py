import stat

import pytest

from tests.support import lot
from tests.support.processes import eventually, run_command
from tests.support.site import next_message


def test_serve_keeps_its_data_to_itself(embedded_site, tmp_path):
    data = tmp_path / "data"
    for name in ("secret_key", "parkweb.sqlite3", "parkweb.sqlite3-wal", "files"):
        assert not (data / name).stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), name
    assert embedded_site.http.get("/healthz", headers={"Host": "other.example"}).status_code == 400
    assert "DEBUG" not in embedded_site.http.get("/nowhere").text
    assert "another server is using" in run_command("serve", "--port", 0, "--data-dir", data).stderr
    port = embedded_site.url.rpartition(":")[2]
    assert "try another --port" in run_command("serve", "--port", port).stderr
    embedded_site.server.stop()
    assert "real installation" in run_command("demo", "--port", 0, "--data-dir", data).stderr


def test_ctrl_c_hands_a_run_back_at_once(embedded_site):
    site = embedded_site
    site.add_lot("north")(lot.frame())
    eventually(lambda: site.call("GET", "lots/north/labels/summary")["frames"])
    with site.socket("north", site.token) as socket:
        next_message(socket, "snapshot")
        run = site.call("POST", "lots/north/runs")
        while not next_message(socket, "job")["progress"]:
            pass
    assert site.server.stop() == 0
    assert "Traceback" not in site.server.output
    site.start_server()
    assert site.call("GET", f"lots/north/runs/{run['key']}")["status"] in ("queued", "running")


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["serve", "--port", 0], {"REDIS_URL": "redis://127.0.0.1:1"}, "DATABASE_URL is not"),
        (["serve", "--port", 0], {"PARKWEB_PUBLIC_RATE_LIMIT": "lots"}, "whole number"),
        (["serve", "--port", 70000], {}, "not a port"),
        (["worker"], {}, "needs DATABASE_URL and REDIS_URL"),
        (["demo", "--port", 0, "--dataset", "/no/such/folder"], {}, "No such file"),
        (["classify"], {}, "--layout"),
        (["find-slots"], {}, "no command 'find-slots'; try find_slots"),
        (["adapt", "--seed=-1"], {}, "from 0 to 999999"),
        (["changepassword", "ann"], {}, "there is no installation"),
    ],
)
def test_a_mistake_gets_one_clear_line(tmp_path, arguments, environment, cause):
    result = run_command(*arguments, PARKWEB_DATA_DIR=str(tmp_path), **environment)
    (line,) = result.stderr.splitlines()
    assert result.returncode != 0
    assert cause in line


def test_backing_up_a_mistyped_folder_does_not_make_it(tmp_path):
    result = run_command("backup", tmp_path / "a.zip", "--data-dir", tmp_path / "dta")
    assert "there is no installation" in result.stderr
    assert not list(tmp_path.iterdir())
