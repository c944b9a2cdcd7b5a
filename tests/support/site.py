"""A running installation, used over HTTP and sockets as its first administrator would."""

import json
import re
from contextlib import ExitStack, contextmanager

import httpx
from websockets.sync.client import connect

from tests.support import lot
from tests.support.processes import Parkweb, eventually, free_port, postgresql, redis

USERNAME, PASSWORD = "admin", "a-long-enough-phrase"


class Site:
    def __init__(self, folder, processes, environment):
        self.folder, self._processes, self._environment = folder, processes, environment
        self._port = free_port()
        self.start_server()
        self.url = self.server.url
        if environment:
            self.start_worker()
            self._start("scheduler").wait_for("Scheduling")
        self.token = self._sign_up()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = processes.enter_context(
            httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        )

    def _start(self, *arguments):
        return self._processes.enter_context(Parkweb(self.folder, *arguments, **self._environment))

    def start_server(self):
        self.server = self._start("serve", "--port", self._port)
        self.server.wait_for("Ctrl-C")

    def start_worker(self):
        self.worker = self._start("worker")
        self.worker.wait_for("Working on")

    def restart_worker(self, how):
        """Stops and starts whichever process runs the tasks."""
        (self.worker if self._environment else self.server).stop(how)
        (self.start_worker if self._environment else self.start_server)()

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
def running_site(folder, mode):
    with ExitStack() as processes:
        environment = {}
        if mode == "production":
            environment["DATABASE_URL"] = processes.enter_context(postgresql())
            environment["REDIS_URL"] = processes.enter_context(redis(folder))
        yield Site(folder, processes, environment)
