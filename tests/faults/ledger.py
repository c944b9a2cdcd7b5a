"""A lot on a running site, with a record of all that the site has acknowledged about it."""

import sqlite3
import threading
from contextlib import closing, suppress
from itertools import pairwise

import httpx
import psycopg2

from tests.support import lot
from tests.support.processes import eventually

# Cars come and go in A2. Those in `lot.SOME` never leave.
COMING_AND_GOING = "A2"


def frame(state):
    return lot.frame((*lot.SOME, COMING_AND_GOING) if state == "occupied" else lot.SOME)


class Ledger:
    def __init__(self, site, slug, receiver):
        self.site, self.slug, self.receiver = site, slug, receiver
        self.push = site.add_lot(slug, is_public=True, debounce_s=0)
        hook = {"url": receiver.url, "sends_changes": True, "sends_alerts": True}
        site.call("POST", f"lots/{slug}/webhooks", hook)
        ((self.key,),) = self.query(f"SELECT id FROM occupancy_lot WHERE slug = '{slug}'")
        self._slots = {s["id"]: s["key"] for s in site.call("GET", f"lots/{slug}/slots")["results"]}
        self.shown, self.labelled, self._wrongly_free = [], [], []
        self._done = threading.Event()
        self._driver = threading.Thread(target=self._ask_all_along)

    def __enter__(self):
        self.show("free")
        self._driver.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._driver.join()

    def connect(self):
        if url := self.site.environment.get("DATABASE_URL"):
            return closing(psycopg2.connect(url))
        return closing(sqlite3.connect(self.site.folder / "data/parkweb.sqlite3", timeout=30))

    def query(self, sql):
        with self.connect() as connection, connection:
            (cursor := connection.cursor()).execute(sql)
            return cursor.fetchall() if cursor.description else None

    def public_states(self):
        """Empty when the site gives no answer."""
        with suppress(httpx.HTTPError):
            answer = self.site.http.get(f"/api/v1/lots/{self.slug}/slots/").raise_for_status()
            return {slot["id"]: slot["state"] for slot in answer.json()["results"]}
        return {}

    def _ask_all_along(self):
        while not self._done.wait(0.2):
            states = self.public_states()
            self._wrongly_free += [name for name in lot.SOME if states.get(name) == "free"]

    def show(self, state):
        """Sends frames, as a camera would whatever the answers, until drivers are told so."""

        def is_told():
            with suppress(httpx.HTTPError):
                self.push(frame(state))
            self._done.wait(0.2)
            return self.public_states().get(COMING_AND_GOING) == state

        eventually(is_told, 90)
        self.shown.append(state)

    def label(self, name):
        """Confirms a parked car, which makes a label. Returns the answer's status."""
        path = f"/api/v1/manage/lots/{self.slug}/slots/{self._slots[name]}/correction/"
        answer = self.site.http.put(path, json={"corrected_to": "occupied"})
        self.labelled += [name] if answer.is_success else []
        return answer.status_code

    def add_doomed_camera(self):
        """It sees a free slot Z1 once, and never sends again."""
        api = f"lots/{self.slug}"
        camera = self.site.call("POST", f"{api}/cameras", {"name": "Doomed", "interval_s": 0.2})
        slots = [lot.layout()["slots"][1] | {"id": "Z1"}]
        self.site.call(
            "PUT", f"{api}/viewpoints/{camera['viewpoints'][0]}/layout", {"slots": slots}
        )
        token = self.site.call("POST", f"{api}/cameras/{camera['key']}/token")["token"]
        headers = {"Authorization": f"Bearer {token}"}
        self.site.http.post("/api/v1/frames/", content=frame("free"), headers=headers)
        eventually(lambda: self.public_states().get("Z1") == "free")

    def history(self):
        slot = self._slots[COMING_AND_GOING]
        sql = f"SELECT state FROM occupancy_statechange WHERE slot_id = {slot} ORDER BY at, id"
        return [state for (state,) in self.query(sql)]

    def _delivered(self, kind):
        """As a receiver would keep them: one for each id."""
        posts = {post.id: post for post in self.receiver.posts if post.type == kind}
        return [httpx.Response(200, content=post.body).json()["data"] for post in posts.values()]

    def _delivered_history(self):
        updates = sorted(self._delivered("slots.changed"), key=lambda update: update["seq"])
        return [s["state"] for u in updates for s in u["slots"] if s["id"] == COMING_AND_GOING]

    def check(self, alerts=()):
        """Nothing is lost, nothing is doubled, and no parked car's slot was ever offered."""
        assert not self._wrongly_free
        assert self.history() == self.shown
        assert all(before != after for before, after in pairwise(self.shown))
        eventually(lambda: self._delivered_history() == self.shown, 90)
        labels = self.query(
            "SELECT name FROM training_label JOIN occupancy_slot slot ON slot.id = slot_id "
            f"WHERE lot_id = {self.key} AND source = 'person'"
        )
        assert sorted(name for (name,) in labels) == sorted(self.labelled)
        eventually(lambda: len(self._delivered("alert.opened")) >= len(alerts), 90)
        assert [each["alert"]["kind"] for each in self._delivered("alert.opened")] == list(alerts)
        stored = self.query(f"SELECT kind FROM occupancy_alert WHERE lot_id = {self.key}")
        assert [kind for (kind,) in stored] == list(alerts)
