"""The Compose file's own commands, as plain processes. Each has its own folder, as on a host."""

import json
import re
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.deployment.test_monitoring import samples
from tests.support import lot
from tests.support.browser import chromium_page, sign_in
from tests.support.needs import program
from tests.support.processes import CHECKOUT, LIGHT_TRAINING, Parkweb, eventually, run_command
from tests.support.site import PASSWORD, USERNAME, Site, next_message

SECRETS = ("PARKWEB_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
SITE = "parking.example.org"


def compose_config(folder, **variables):
    compose = program("docker-compose", also_in=[Path(sys.prefix) / "docker-compose" / "bin"])
    shutil.copy(CHECKOUT / "docker/compose.yaml", folder)
    example = (CHECKOUT / "docker/.env.example").read_text()
    (folder / ".env").write_text(example + "".join(f"{n}={v}\n" for n, v in variables.items()))
    command = [compose, "--profile", "gpu", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env={})


def compose_services(folder):
    given = {name: secrets.token_hex(32) for name in (*SECRETS, "PARKWEB_METRICS_TOKEN")}
    result = compose_config(folder, **given)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    result = compose_config(tmp_path, **{name: "set" for name in SECRETS if name != missing})
    assert result.returncode != 0
    assert missing in result.stderr


def test_containers_are_unprivileged_checked_and_start_after_the_migration(tmp_path, settings):
    services = compose_services(tmp_path)
    dockerfile = (CHECKOUT / "docker/Dockerfile").read_text()
    stages = dict(re.findall(r"AS (\w+)\n(.*?)(?=\nFROM|\Z)", dockerfile, re.DOTALL))
    for name, service in services.items():
        assert name == "migrate" or service["healthcheck"]["test"]
        assert [port["host_ip"] for port in service.get("ports", [])] == ["127.0.0.1"] * (
            name == "web"
        )
        if "build" not in service:
            assert service["user"] == name
            continue
        stage = stages[service["build"]["target"]]
        assert "USER 10001" in stage
        assert "--constraint /source/requirements.txt" in stage
        assert ("train]" in stage) == (name in ("training", "gpu"))
        assert name == "migrate" or "migrate" in service["depends_on"]
    assert services.pop("gpu")["profiles"] == ["gpu"]
    worked = [s["command"][3] for s in services.values() if s["command"][1] == "worker"]
    assert sorted(worked) == sorted(settings.QUEUE_THREADS)


class Cluster(Site):
    """Only the addresses differ from the Compose file's. The second web process is behind TLS."""

    def __init__(self, folder, processes, addresses):
        self.folder, self._stack = folder, processes
        self.services = compose_services(folder)
        self.environment = self.services["web"]["environment"] | addresses
        self.environment["FORWARDED_ALLOW_IPS"] = "127.0.0.1"
        self.environment |= LIGHT_TRAINING
        # Out of order and all at once, as hosts come back after a power cut.
        workers = [name for name, s in self.services.items() if s["command"][1] == "worker"]
        self.workers = {name: self.start(name) for name in workers if name != "gpu"}
        self.workers["capture"].wait_for("Waiting for migrate")
        self.migration = self.start("migrate")
        self.schedulers = [self.start("scheduler") for _ in range(2)]
        self.server, self.proxied = (
            self.start("web"),
            self.start("web", PARKWEB_URL=f"https://{SITE}"),
        )
        self.url = self.server.url
        self.token = self._sign_up()
        self.http = self.client(self.url, Authorization=f"Bearer {self.token}")
        for process in (self.proxied, *self.schedulers, *self.workers.values()):
            process.wait_for("Ctrl-C|Scheduling|Working on")
        for process in (self.server, self.proxied, *self.schedulers, *self.workers.values()):
            processes.callback(process.popen.terminate)  # So that they stop side by side.

    def start(self, service, **changes):
        entry, *arguments = self.services[service]["command"]
        assert entry == "parkweb"
        arguments += ["--host", "127.0.0.1", "--port", 0] if service == "web" else []
        (host := self.folder / f"{service}-{secrets.token_hex(4)}").mkdir()
        return self._stack.enter_context(Parkweb(host, *arguments, **self.environment | changes))

    def client(self, url, **headers):
        client = httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)
        return self._stack.enter_context(client)

    def check_health(self, service, *more):
        test = self.services[service]["healthcheck"]["test"]
        assert test[:2] == ["CMD", "parkweb"]
        return run_command(*test[2:], *more, **self.environment)

    def scrape(self, web):
        token = self.environment["PARKWEB_METRICS_TOKEN"]
        return samples(self.client(web.url, Authorization=f"Bearer {token}").get("/metrics").text)


def test_the_compose_files_processes_work_together_across_hosts(tmp_path, services, s3):
    with ExitStack() as processes:
        cluster = Cluster(tmp_path, processes, services)
        assert cluster.migration.popen.wait(60) == 0
        strays = {
            "secret key differs": cluster.start("scheduler", PARKWEB_SECRET_KEY=""),
            "files are not the ones": cluster.start("scheduler", PARKWEB_S3_BUCKET=""),
        }
        _go_through_a_frame_an_import_and_a_model(cluster)
        for cause, stray in strays.items():
            assert stray.popen.wait(60) == 1
            assert cause in stray.output
        kept = {key.split("/")[2] for key in s3.keys(services["PARKWEB_S3_BUCKET"]) if "/" in key}
        assert kept >= {"frames", "models"}
        assert not list(tmp_path.glob("*/data/files/lots"))
        _sign_in_behind_a_tls_proxy(cluster)
        _watch_from_outside(cluster)
        for process in (cluster.server, *cluster.schedulers, *cluster.workers.values()):
            assert "Traceback" not in process.output


def _go_through_a_frame_an_import_and_a_model(cluster):
    push, first_url = cluster.add_lot("north", debounce_s=0), cluster.url
    cluster.url = cluster.proxied.url  # Sockets on one web process, requests on the other.
    with cluster.socket("north", cluster.token) as socket:
        next_message(socket, "snapshot")
        push(lot.frame())
        assert {
            s["id"]: s["state"] for s in next_message(socket, "update")["slots"]
        } == lot.states()
    cluster.url = first_url

    upload = {"files": ("a.zip", lot.zipped(lot.labelled_files(2)))}
    job = f"lots/north/imports/{cluster.call('POST', 'lots/north/imports', files=upload)['key']}"
    assert cluster.finished(job)["status"] == "done"
    other = cluster.client(cluster.proxied.url, Authorization=f"Bearer {cluster.token}")
    assert other.get(f"/api/v1/manage/{job}/overlays/0/").content.startswith(b"\xff\xd8")
    cluster.call("POST", f"{job}/confirm")
    assert cluster.finished(job)["report"]["new"] == 24

    run = cluster.finished(f"lots/north/runs/{cluster.call('POST', 'lots/north/runs')['key']}")
    assert (run["status"], run["version"]) == ("done", 1)
    assert cluster.call("POST", "lots/north/models/1/promote") == {"active": 1}
    with cluster.socket("north", cluster.token) as socket:
        next_message(socket, "snapshot")
        push(lot.frame((*lot.SOME, "A2")))
        assert next_message(socket, "update")["slots"] == [{"id": "A2", "state": "occupied"}]


def _sign_in_behind_a_tls_proxy(cluster):
    plain = cluster.client(cluster.proxied.url, Host=SITE)
    assert plain.get("/accounts/login/").headers["Location"] == f"https://{SITE}/accounts/login/"
    assert plain.get("/readyz").status_code == 200
    proxy = cluster.client(cluster.proxied.url, Host=SITE, **{"X-Forwarded-Proto": "https"})
    page = proxy.get("/accounts/login/")
    assert "Secure" in page.headers["Set-Cookie"]
    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
    csrf = re.search(r"parkweb_csrf=(\w+)", page.headers["Set-Cookie"])[1]

    def sign_in_from(addresses, password=PASSWORD, origin=f"https://{SITE}"):
        form = {"username": USERNAME, "password": password, "csrfmiddlewaretoken": csrf}
        headers = {"Cookie": f"parkweb_csrf={csrf}", "Origin": origin, "X-Forwarded-For": addresses}
        return proxy.post("/accounts/login/", data=form, headers=headers).status_code

    assert sign_in_from("127.0.0.2", origin="https://other.example") == 403
    # What comes before the address that the proxy added is the client's own claim.
    assert any(sign_in_from(f"127.0.1.{n}, 127.0.0.2", "wrong") == 429 for n in range(11))
    assert sign_in_from("127.0.0.3") == 302


def _watch_from_outside(cluster):
    eventually(lambda: cluster.scrape(cluster.proxied)("events_total", event="frames_read") == 2)
    total = cluster.scrape(cluster.proxied)
    assert (total("errors_total"), total("cameras", state="working")) == (0, 1)
    assert [total("queue_workers", queue=queue) for queue in cluster.workers] == [1] * 5
    assert (total("views", state="fresh"), total("service_up")) == (1, 3)
    assert cluster.check_health("web", "--port", cluster.url.rpartition(":")[2]).stdout == "ok\n"
    assert cluster.check_health("inference").stdout == "ok\n"

    with chromium_page() as page:
        messages = []
        page.on("console", lambda message: messages.append(message.text))
        sign_in(page, f"{cluster.url}/status/", USERNAME, PASSWORD)
        processes = page.get_by_role("region", name="Processes")
        for role, count in (("Web", 2), ("Scheduler", 2), ("Worker", 5)):
            expect(processes.get_by_role("rowheader", name=role)).to_have_count(count)
        expect(page.get_by_text("No scheduler is running")).to_have_count(0)
        for process in (*cluster.schedulers, cluster.workers["delivery"]):
            assert process.stop(signal.SIGTERM) == 0
        expect(page.get_by_text("No scheduler is running")).to_be_visible()
        expect(page.get_by_text("Start parkweb worker --queues delivery")).to_be_visible()
    assert not [message for message in messages if "Content Security Policy" in message]
    assert "no scheduler on this host" in cluster.check_health("scheduler").stderr
