"""Every route and method. A round goes through them in order, and removes what it adds."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings

from benchmarks.everything.inputs import layout_of
from benchmarks.everything.label_files import WRITERS, with_pictures
from benchmarks.everything.measuring import ROUNDS, Row, attempted
from benchmarks.everything.world import World
from tests.cameras.test_video import video
from tests.support.lot import zipped
from tests.support.processes import eventually
from tests.support.site import PASSWORD, USERNAME
from training.formats import layouts
from training.labels import exporting

_MANAGE = "/api/v1/manage/"
_MAIN, _WIDE, _OLD = (f"{_MANAGE}lots/{slug}/" for slug in ("main", "wide", "old"))
_VIEW, _WIDE_VIEW = "viewpoints/{view}/", _WIDE + "viewpoints/{wide_view}/"
_PLAN, _SAMPLE = _WIDE + "levels/{wide_level}/", "audits/{audit}/samples/{sample}/"
_NAMED = {"name": "New"}


@dataclass
class Sent:
    """A body that is not JSON, as httpx's arguments."""

    options: dict[str, Any]


@dataclass
class Call:
    method: str
    path: str
    body: Any = None
    """Or a function of the world that gives it, which is not timed."""
    grows: bool = False
    keeps: str = ""
    """Names the key of the row that it answers with."""
    then: Callable[[World, Any], object] | None = None
    """Given the answer, it prepares the calls that follow."""
    note: str = ""
    rounds: int = ROUNDS
    is_left_running: bool = False
    """The next call does not wait for the work that this one starts."""

    def __str__(self) -> str:
        path = self.path.replace(_MANAGE + "lots/", "").replace(_MANAGE, "manage/")
        return f"{self.method} {path}{self.note and f' ({self.note})'}"


def calls(methods: str, *paths: str, **options: Any) -> list[Call]:
    """Paths are below the lot `main`, unless they start with a slash."""
    whole = [path if path.startswith("/") else _MAIN + path for path in paths]
    return [Call(method, path, **options) for method in methods.split() for path in whole]


def life(path: str, key: str, methods: str, body: Any, rounds: int = ROUNDS) -> list[Call]:
    """Makes a row, and goes on to use it."""
    made = calls("POST", path, body=body, keeps=key, rounds=rounds)
    return made + calls(methods, f"{path}{{{key}}}/", body=body, rounds=rounds)


def _get(world: World, path: str) -> Any:
    return world.site.http.get(path.format_map(world.keys)).json()


def _keep(name: str, pick: Callable[[Any], Any]) -> Callable[[World, Any], object]:
    return lambda world, answer: world.keys.update({name: pick(answer)})


def _files(files: dict[str, Any], **data: Any) -> Sent:
    return Sent({"files": [("files", item) for item in files.items()], "data": data})


def _bearer(token: str, **options: Any) -> Sent:
    return Sent({"headers": {"Authorization": f"Bearer {token}"}, **options})


def _nudged(world: World, corners: Any, by: float = 1e-4) -> Any:
    return (corners + world.inputs.rng.uniform(-by, by, 2)).round(5).tolist()


def _redrawn(count: int | None) -> Callable[[World], Any]:
    def body(world: World) -> Any:
        slots = _get(world, _WIDE_VIEW + "drawing/")["slots"][:count]
        moved = [slot | {"polygon": _nudged(world, np.array(slot["polygon"]))} for slot in slots]
        return {"base": {"slots": slots}, "draft": {"slots": moved}}

    return body


def _rearranged(world: World) -> Any:
    def moved(key: int, outline: Any, **_: Any) -> Any:
        return {"key": key, "before": outline, "outline": _nudged(world, np.array(outline), 1)}

    return {"slots": [moved(**slot) for slot in _get(world, _WIDE + "map/")["slots"]]}


def _wide_layout(world: World) -> Any:
    return layout_of(world.inputs.overview.labels)


def _layout_file(kind: str) -> Callable[[World], Sent]:
    def body(world: World) -> Sent:
        if kind in WRITERS:
            return _files(WRITERS[kind]([world.inputs.overview]))
        exported = _get(world, f"{_WIDE_VIEW}layout/export/?kind={kind}")
        return _files({"layout.json": json.dumps(exported)})

    return body


def _all_slots(world: World) -> Any:
    return {"slots": [slot["id"] for slot in _get(world, _MAIN + "map/")["slots"]]}


def _answers(world: World) -> Any:
    offered = _get(world, _MAIN + "labels/to-check/")
    return {"answers": [{"key": label["key"], "answer": "cannot_tell"} for label in offered]}


def _upload(world: World) -> Sent:
    upload = zipped(with_pictures("sheets CSV", world.inputs.frames(20 * world.inputs.size)))
    return _files({"labels.zip": upload}, viewpoint=world.keys["view"])


def _replayed(world: World) -> Any:
    world.inputs.write(folder := world.site.folder / "replayed", world.frames)
    return _NAMED | {"source": "replay", "config": {"path": str(folder)}}


def _await_preview(world: World, job: Any) -> None:
    world.site.finished(f"lots/main/imports/{job['key']}")


def _await_search(world: World, _: Any) -> None:
    path = _MAIN + _VIEW + "proposals/"
    eventually(lambda: _get(world, path)["progress"] == "done", 120)


def _everything_of(camera: str | None) -> Callable[[World], Any]:
    return lambda world: {"camera": camera and world.keys[camera], "since": None, "until": None}


def _reports(below: str, period: str) -> list[Call]:
    names = "occupancy", "heat-map", "dwell", "slots"
    paths = [f"{n}/?" for n in names] + [f"export/?report={n}&" for n in names]
    return calls("GET", *(f"{below}history/{p}first_day={{{period}}}" for p in paths), grows=True)


_video = cache(video)
_SIGN_IN = Sent({"data": {"username": USERNAME, "password": PASSWORD}})
_SAME_PASSWORD = {"old_password": PASSWORD, "new_password": PASSWORD}
_LIMITS = {"nearly_full_percent": 90, "time_limits": [{"kind": "standard", "minutes": 120}]}

READS = [
    *calls("GET", "/livez", note="baseline"),
    *calls("GET", "/healthz", "/readyz", "/api/docs/", "/api/schema/", "/accounts/setup/used/"),
    *calls("GET", "/metrics", body=lambda world: _bearer(settings.METRICS_TOKEN), grows=True),
    *calls("GET", *(f"/api/v1/{p}/" for p in ("lots", "availability")), grows=True),
    *calls("GET", "/api/v1/lots/?near=48.85,2.35", "/api/v1/feeds/fiware/main/", grows=True),
    *calls("GET", *(f"/api/v1/feeds/{f}/" for f in ("geojson", "parkapi", "fiware")), grows=True),
    *calls("GET", *(f"/api/v1/lots/main/{p}" for p in ("", "availability/")), grows=True),
    *calls("GET", *(f"/api/v1/lots/main/{p}/" for p in ("slots", "plan", "forecast")), grows=True),
    *calls("GET", "/p/main/", "/p/main/sign/"),
    *calls("GET", *(f"{_MANAGE}{p}/" for p in ("lots", "users", "status")), grows=True),
    *calls("GET", *(f"{_MANAGE}{p}/" for p in ("apps", "tokens", "notifications/emails"))),
    *calls("GET", "", "map/", _WIDE + "map/", "vehicles/", "limits/", "members/", grows=True),
    *calls("GET", "slots/?page_size=1000", "cameras/", "viewpoints/", grows=True),
    *calls("GET", "listing/", "parking-settings/", "retention/", "levels/", "invitations/"),
    *calls("GET", *(f"slots/{{slot}}/{p}" for p in ("", "changes/", "crop/", "timeline/"))),
    *calls("GET", _VIEW + "frame/"),
    *calls("GET", *(f"{_WIDE_VIEW}{p}/" for p in ("layout", "drawing", "calibration")), grows=True),
    *calls("GET", *(f"{_WIDE_VIEW}layout/export/?kind={k}" for k in layouts.WRITERS), grows=True),
    *calls("GET", "alerts/", "alerts/{alert}/", "alerts/{alert}/picture/", "activity/"),
    *calls("GET", "alerts/?status=open&page_size=1000", "activity/?search=alert", grows=True),
    *calls("GET", "webhooks/", "deliveries/", "deliveries/{delivery}/"),
    *_reports("", "month_ago"),
    *_reports(_OLD, "long_ago"),
    *calls("GET", "history/replay/?day={today}", grows=True),
    *calls("GET", "labels/", "labels/{label}/", "labels/{label}/crop/"),
    *calls("GET", "labels/summary/", "labels/to-check/", "training-frames/", grows=True),
    *calls("GET", *(f"labels/export/?kind={kind}" for kind in exporting.WRITERS), grows=True),
    *calls("GET", "labels/export/?images=false", grows=True),
    *calls("GET", "imports/", "runs/", "runs/methods/", "models/", "models/1/file/"),
    *calls("GET", "models/why/?label={label}"),
]
PEOPLE = [
    *calls("GET", "/accounts/login/"),
    *calls("POST PUT", "/accounts/login/", body=_SIGN_IN, rounds=1),
    *calls("GET", "/lots/main/", rounds=1),
    *calls("POST", "/accounts/logout/", rounds=1),
    *calls("PUT", _MANAGE + "password/", body=_SAME_PASSWORD, rounds=1),
    *life(_MANAGE + "users/", "user", "PUT", {"username": "kim", "password": PASSWORD}, rounds=1),
    *calls("PATCH", _MANAGE + "users/{user}/", body={"is_active": True}),
    *life("members/", "member", "PUT PATCH DELETE", {"username": "kim", "role": "manager"}),
    *calls(
        *("POST", "invitations/"),
        body={"role": "viewer"},
        keeps="invitation",
        then=_keep("link", lambda made: made["link"].split("/")[-2]),
    ),
    *calls("GET", "/accounts/invitation/{link}/"),
    *calls("DELETE", "invitations/{invitation}/"),
    *life(_MANAGE + "tokens/", "token", "DELETE", _NAMED),
    *life(_MANAGE + "apps/", "app", "PUT PATCH DELETE", _NAMED),
    *calls("GET PATCH", _MANAGE + "notifications/", body={"pace": "digest"}),
    *calls("POST", _MANAGE + "notifications/test/"),
]
MANAGING = [
    *calls("POST", _MANAGE + "lots/", body=lambda w: _NAMED | {"slug": w.keys["name"]}),
    *calls("PUT PATCH", "", body={"slug": "main", "name": "Main"}, grows=True),
    *calls("PATCH", "listing/", body={"price": "Free"}),
    *calls("PATCH", "limits/", body=_LIMITS, grows=True),
    *calls("PATCH", "parking-settings/", body={"grace_s": 60}, grows=True),
    *calls("PATCH", "retention/", body={"frames_days": 7}),
    *calls("POST", *(f"alerts/{{alert}}/{a}/" for a in ("acknowledge", "dismiss", "restore"))),
    *calls("PUT DELETE", "slots/{slot}/correction/", body={"corrected_to": "occupied"}),
    *calls("POST", "slots/close/", "slots/reopen/", body=_all_slots, grows=True, note="all"),
    *life("webhooks/", "hook", "GET PATCH", lambda world: {"url": world.hooks.url}),
    *calls("POST", "webhooks/{hook}/secret/", "webhooks/{hook}/test/"),
    *calls("DELETE", "webhooks/{hook}/"),
    *calls("POST", "deliveries/{delivery}/retry/"),
    *calls(
        *("POST", "audits/"),
        body=lambda world: {"size": 50 * world.inputs.size, "hours": 0},
        keeps="audit",
        grows=True,
        note="half the slots, now",
        rounds=1,
    ),
    *calls("GET", "audits/", "audits/{audit}/", grows=True),
    *calls(
        "GET", "audits/{audit}/samples/", then=_keep("sample", lambda s: s[0]["key"]), grows=True
    ),
    *calls("GET", _SAMPLE + "picture/"),
    *calls("PUT", _SAMPLE + "answer/", body={"answer": "free"}),
    *calls("POST", "erasure/count/", body=_everything_of(None), grows=True),
]
INSTALLING = [
    *life("levels/", "new_level", "GET PUT PATCH DELETE", _NAMED),
    *life("slots/", "new_slot", "PUT PATCH DELETE", {"id": "New"}),
    *life("cameras/", "new_camera", "GET PUT", _NAMED),
    *calls("POST", "cameras/{new_camera}/token/"),
    *life(
        "viewpoints/",
        "new_view",
        "GET PUT PATCH DELETE",
        lambda w: {"camera": w.keys["new_camera"]},
    ),
    *calls("PATCH", "cameras/{new_camera}/", body={"source": "video", "is_enabled": False}),
    *calls(
        *("POST", "cameras/{new_camera}/video/"),
        body=lambda world: Sent({"files": {"file": ("lot.mp4", _video())}}),
    ),
    *calls("DELETE", "cameras/{new_camera}/"),
    *calls("POST", "cameras/test/", body=_replayed),
    *calls("POST", _VIEW + "realignment/", then=_keep("proposal", lambda made: made["token"])),
    *calls("POST", _VIEW + "realignment/accept/", body=lambda w: {"token": w.keys["proposal"]}),
    *calls("PUT", _VIEW + "calibration/", body={"slot_width_m": 2.4}),
    *calls("POST", _VIEW + "proposals/", then=_await_search, rounds=1),
    *calls("GET", _VIEW + "proposals/"),
    *calls(
        *("POST", "/api/v1/frames/"),
        body=lambda w: _bearer(w.tokens[w.keys["view"]], content=w.inputs.frames(1)[0].read()),
    ),
    *(
        Call("POST", _WIDE_VIEW + "layout/convert/", _layout_file(kind), grows=True, note=kind)
        for kind in ("parkweb", "ultralytics", "coco", "pklot", "cvat", "yolo", "label_studio")
    ),
    *calls(
        *("POST", _WIDE_VIEW + "preview/"),
        body=lambda world: {"slots": [slot["polygon"] for slot in _wide_layout(world)["slots"]]},
        grows=True,
    ),
    *calls("PATCH", _PLAN + "plan/", body=_rearranged, grows=True, note="all slots"),
    *calls("DELETE", _PLAN + "plan/", grows=True),
    *calls(
        *("PUT GET DELETE", _PLAN + "underlay/"),
        body=lambda world: Sent({"content": world.frames[0].read()}),
    ),
    # Each of these two is followed by a calibration, which takes far longer than they do.
    *calls("PATCH", _WIDE_VIEW + "drawing/", body=_redrawn(None), grows=True, note="all", rounds=1),
    *calls("PUT", _WIDE_VIEW + "layout/", body=_wide_layout, grows=True),
]
TEACHING = [
    *calls("POST", "labels/answers/", body=_answers),
    *calls("PUT", "labels/budget/", body={"budget_mb": 1000}),
    *calls("GET", "training-frames/{frame}/image/"),
    *calls("GET PUT PATCH DELETE", "training-frames/{frame}/", body={"conditions": ["rain"]}),
    *calls(
        "POST", "imports/", body=_upload, keeps="upload", then=_await_preview, grows=True, rounds=1
    ),
    *calls("GET", "imports/{upload}/", "imports/{upload}/overlays/0/", rounds=1),
    *calls("POST", "imports/{upload}/confirm/", rounds=1),
    *calls("DELETE", "imports/{upload}/", rounds=1),
    *calls("POST", "runs/", body={}, keeps="run", is_left_running=True),
    *calls("POST", "runs/{run}/cancel/"),
    *calls("GET", "runs/{run}/"),
    *calls("POST", "models/1/promote/", "models/roll-back/", "models/use-shipped/"),
]
CALLS = READS + PEOPLE + MANAGING + INSTALLING + TEACHING
REMOVALS = [
    *calls("DELETE", "audits/{audit}/", grows=True, rounds=1),
    *calls("POST", "erasure/", body=_everything_of("camera"), grows=True, rounds=1),
    *calls("DELETE", "", grows=True, rounds=1),
]


def requests(world: World) -> Iterator[Row]:
    keys = world.keys
    for number in range(ROUNDS if world.inputs.size == 1 else 2):
        keys["name"], keys["frame"] = f"new-{number}", keys["frames"].pop()
        keys["delivery"] = keys["deliveries"].pop()
        yield from (_timed(world, call) for call in CALLS if number < call.rounds)


def removals(world: World) -> Iterator[Row]:
    """The last group, since it leaves no lot."""
    world.keys["audit"] = world.site.call("POST", "lots/main/audits", {})["key"]
    return (_timed(world, call) for call in REMOVALS)


def _timed(world: World, call: Call) -> Row:
    return attempted(Row("request", str(call), call.grows), _send, world, call)


def _send(row: Row, world: World, call: Call) -> None:
    http, has_body = world.site.http, call.method != "DELETE"
    body = call.body(world) if has_body and callable(call.body) else call.body
    options = body.options if isinstance(body, Sent) else {"json": body}
    if call.method in ("GET", "DELETE"):
        options = {"headers": options.get("headers")}
    request = http.build_request(call.method, call.path.format_map(world.keys), **options)
    request.headers["X-CSRFToken"] = http.cookies.get("parkweb_csrf", "")
    request.read()
    with world.meter.measuring(row):
        response = http.send(request)
    assert response.status_code < 400, f"{call}: {response.status_code} {response.text[:300]}"
    if call.keeps:
        world.keys[call.keeps] = response.json()["key"]
    if call.then:
        call.then(world, response.json())
    if call.method != "GET" and not call.is_left_running:
        world.meter.wait_until_idle()
