"""A running installation, used over HTTP and sockets as its first administrator would."""

import json
import re
from contextlib import ExitStack, contextmanager, nullcontext

import httpx
from websockets.sync.client import connect

from tests.support import lot
from tests.support.migrated import sharing_migrations
from tests.support.processes import (
    Parkweb,
    eventually,
    free_port,
    postgresql_service,
    redis_service,
)

USERNAME, PASSWORD = "admin", "a-long-enough-phrase"
ALL_QUEUES = "capture,inference,vehicles,training,delivery"


class Site:
    def __init__(self, folder, stack, environment, services=(), workers=(ALL_QUEUES,)):
        self.folder, self._stack, self.processes = folder, stack, dict(services)
        self.environment = {"PARKWEB_DATA_DIR": str(folder / "data"), **environment}
        is_production = "DATABASE_URL" in environment
        with nullcontext() if is_production else sharing_migrations(folder / "data"):
            self.server = self._start("web", "serve", "--port", free_port())
            self.url = self.server.url
        self.worker = None
        if is_production:
            started = [self._start(f"worker for {q}", "worker", "--queues", q) for q in workers]
            self._start("scheduler", "scheduler").wait_for("Scheduling")
            for worker in started:
                worker.wait_for("Working on")
            self.worker = started[0]
        self.token = self._sign_up()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = stack.enter_context(
            httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        )

    def _start(self, name, *arguments):
        process = Parkweb(self.folder, *arguments, **self.environment)
        self.processes[name] = self._stack.enter_context(process)
        return process

    def start_server(self):
        self.server.start()
        self.server.wait_for("Ctrl-C")

    def restart_worker(self, how):
        """Stops and starts whichever process runs the tasks."""
        process = self.worker or self.server
        process.stop(how)
        process.start()
        process.wait_for("Working on|Ctrl-C")

    def _sign_up(self):
        link = self.server.wait_for(r"http\S+/accounts/setup/\S+")[0]
        with httpx.Client(
            base_url=self.url, follow_redirects=True, timeout=60, trust_env=False
        ) as browser:
            csrf = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(link).text)[1]
            form = {"username": USERNAME, "password1": PASSWORD, "password2": PASSWORD}
            browser.post(link, data=form | {"csrfmiddlewaretoken": csrf}).raise_for_status()
            headers = {"X-CSRFToken": browser.cookies["parkweb_csrf"]}
            return browser.post(
                "/api/v1/manage/tokens/", json={"name": "tests"}, headers=headers
            ).json()["token"]

    def call(self, method, path, body=None, **options):
        response = self.http.request(method, f"/api/v1/manage/{path}/", json=body, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def add_lot(self, slug, interval_s=600, **fields):
        """A lot with one push camera on the test scene. Returns a function that pushes a frame."""
        self.call("POST", "lots", {"slug": slug, "name": slug.title(), **fields})
        camera = self.call(
            "POST", f"lots/{slug}/cameras", {"name": "Gate", "interval_s": interval_s}
        )
        self.call("PUT", f"lots/{slug}/viewpoints/{camera['viewpoints'][0]}/layout", lot.layout())
        token = self.call("POST", f"lots/{slug}/cameras/{camera['key']}/token")["token"]
        headers = {"Authorization": f"Bearer {token}"}
        return lambda frame: self.http.post("/api/v1/frames/", content=frame, headers=headers)

    def finished(self, path, timeout_s=240):
        def ended():
            job = self.call("GET", path)
            return job["status"] not in ("queued", "running") and job

        return eventually(ended, timeout_s)

    def socket(self, slug, token=None, **headers):
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        return connect(
            f"{self.url.replace('http', 'ws')}/ws/lots/{slug}/",
            additional_headers=headers,
            proxy=None,
        )


def next_message(socket, *kinds, timeout_s=30):
    while (message := json.loads(socket.recv(timeout_s)))["type"] not in kinds:
        pass
    return message


@contextmanager
def running_site(folder, mode, workers=(ALL_QUEUES,), **environment):
    """In production, `workers` are each worker process's queues."""
    with ExitStack() as stack:
        services = {}
        if mode == "production":
            services["PostgreSQL"] = stack.enter_context(postgresql_service())
            services["Redis"] = stack.enter_context(redis_service(folder))
            environment["DATABASE_URL"] = services["PostgreSQL"].url
            environment["REDIS_URL"] = services["Redis"].url
        yield Site(folder, stack, environment, services, workers)
