"""Limits of the management API and of pushed frames, tried through their routes."""

import io
import json
from datetime import date, timedelta

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from rest_framework.test import APIClient

from occupancy.models import (
    Activity,
    ApiToken,
    Audit,
    Camera,
    Invitation,
    Level,
    Lot,
    Viewpoint,
    Webhook,
)
from occupancy.pipeline.analysis import analyse_frame
from occupancy.vision.frames import encode_jpeg
from tests.access.probing import Probes, Refused, taken
from tests.access.rules import LAYOUT_FILE, MANAGE, PHRASE, SQUARE, Form
from tests.access.world import Keys, call
from tests.support import lot

PROBES = Probes()
VIEW = "viewpoints/{view}/"
PERIOD = {"days": [0], "start": "08:00", "end": "09:00"}


@pytest.fixture
def send(installed, client_of):
    """As a site administrator, to an address below the lot or from the root."""
    client = client_of("site_admin")
    keys = {"view": installed.viewpoint.pk, "camera": installed.camera.pk}

    def request(method, path, body=None, **options):
        url = path if path.startswith("/") else f"{installed.api}/{path.format(**keys)}"
        return taken(call(client, method, url, body, **options))

    return request


def push(installed, send, data):
    token = send("POST", "cameras/{camera}/token/").json()["token"]
    camera = APIClient(headers={"Authorization": f"Bearer {token}"})
    taken(call(camera, "POST", "/api/v1/frames/", data))
    analyse_frame(installed.viewpoint.pk)
    assert Viewpoint.objects.get().frame_width


def grey(width, height):
    return encode_jpeg(np.full((height, width), 128, np.uint8))


@PROBES.of("A frame: Size", "413 A frame is at most 32 MB")
def _(size, installed, send):
    push(installed, send, lot.frame().ljust(size, b"\0"))


@PROBES.of("A frame: Pixels", "400 .*50 megapixels")
def _(count, installed, send):
    push(installed, send, grey(10_000, -(-count // 10_000)))


@PROBES.of("A frame: Pixels a side", "400 .*16,384 pixels a side")
def _(side, installed, send):
    push(installed, send, grey(side, 200))


def patch_lot(send, text):
    send("PATCH", "", text.encode(), content_type="application/json")


@PROBES.of("A JSON body: Size", "413 A JSON body is at most 8 MB")
def _(size, send):
    patch_lot(send, "{}".ljust(size))


@PROBES.of("A JSON body: Depth", "400 .*nested more than 32 deep")
def _(depth, send):
    patch_lot(send, '{"a":' * depth + "1" + "}" * depth)


@PROBES.of("A JSON body: Values", "400 .*more than 100,000 values")
def _(count, send):
    patch_lot(send, json.dumps({"a": [0] * (count - 1)}))


@PROBES.of("A page's form: Size", "413 A form is at most 64 KB")
def _(size, installed):
    kind = "application/x-www-form-urlencoded"
    answer = APIClient().post("/accounts/login/", "a=".ljust(size, "x"), content_type=kind)
    if answer.status_code != 200:
        raise Refused(f"{answer.status_code} {answer.text}")


@PROBES.of("A list: Rows in a page", "cut short")
def _(count, installed, send):
    Activity.objects.bulk_create(
        Activity(lot=installed.lot, at=installed.start) for _ in range(count)
    )
    if len(send("GET", f"activity/?page_size={count}").json()["results"]) < count:
        raise Refused("cut short")


def claiming(size, send, path, **form):
    """A short form whose header gives that size, which is what it is judged by."""
    body = encode_multipart(BOUNDARY, {k: SimpleUploadedFile(*file) for k, file in form.items()})
    stream = {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(size)}
    send("POST", path, b" ", content_type=MULTIPART_CONTENT, **stream)


@PROBES.of("An upload: Size", "413 An upload is at most 2048 MB")
def _(size, send):
    claiming(size, send, "imports/", files=LAYOUT_FILE)


@PROBES.of("A camera: Size of its video", "413 A video is at most 2048 MB")
def _(size, send):
    Camera.objects.update(source="video")
    claiming(size, send, "cameras/{camera}/video/", file=("a.mp4", Keys().video))


@PROBES.of("A layout: Size of the files to convert", "413 .* at most 16 MB")
def _(size, send):
    name, content = LAYOUT_FILE
    wrapping = len(encode_multipart(BOUNDARY, {"files": SimpleUploadedFile(name, b"")}))
    send("POST", VIEW + "layout/convert/", Form(files=(name, content.ljust(size - wrapping))))


@PROBES.of("An upload: Loose files", "400 .*number of files")
def _(count, send):
    files = [SimpleUploadedFile(f"{number}.txt", b"") for number in range(count)]
    send("POST", "imports/", Form(files=files))


@PROBES.of("A report: Days", "400 .*732 days")
def _(count, send):
    last = date(2025, 1, 1)
    send("GET", f"history/dwell/?first_day={last - timedelta(count - 1)}&last_day={last}")


@PROBES.of("A person: Lots chosen for emails", "400 .*at most 1000 lots")
def _(count, send):
    send("PATCH", MANAGE + "notifications/", {"lots": ["main"] * count})


@PROBES.of("A request: Zones to give hours", "400 .*500 elements")
def _(count, installed, send):
    Viewpoint.objects.update(ground={"no_parking": [SQUARE]})
    zone = {"viewpoint": installed.viewpoint.pk, "index": 0, "schedule": None}
    send("PATCH", "limits/", {"zones": [zone] * count})


def in_a_body(row, cause, *requests):
    """Each request is a method, a path, and a function from the number to the body."""

    @PROBES.of(row, f"400 .*{cause}")
    def _(number, send):
        refusals = []
        for method, path, body in requests:
            try:
                send(method, path, body(number))
            except Refused as refusal:
                refusals.append(refusal)
        assert len(refusals) in (0, len(requests)), refusals
        if refusals:
            raise refusals[0]


def ring(corners):
    turns = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return (0.5 + 0.1 * np.column_stack([np.cos(turns), np.sin(turns)])).tolist()


def slots(count, polygon=SQUARE):
    return {"slots": [{"id": str(number), "polygon": polygon} for number in range(count)]}


def points(count):
    return {"points": [[[n / 200, n % 7 / 7], [n, n % 7]] for n in range(count)]}


def text(field, **others):
    return lambda length: {field: "x" * length} | others


def camera(length=20, **fields):
    """Switched off, so that it is never asked for a frame."""
    config = {"url": "http://camera.test/".ljust(length, "x")}
    return {"name": "N", "source": "snapshot", "is_enabled": False, "config": config} | fields


LAYOUT = "PUT", VIEW + "layout/"
in_a_body("A layout: Slots", "5000 items", (*LAYOUT, slots))
in_a_body(
    *("A layout: No-parking zones", "5000 items"),
    (*LAYOUT, lambda count: {"slots": [], "no_parking": [SQUARE] * count}),
)
in_a_body(
    *("A layout: Corners in an outline", "3 to 64 corners"),
    (*LAYOUT, lambda count: slots(1, ring(count))),
    ("POST", VIEW + "preview/", lambda count: {"slots": [ring(count)]}),
    ("POST", "slots/", lambda count: {"id": "N", "plan_outline": ring(count)}),
)
in_a_body(
    *("A viewpoint: Masks", "50 elements"),
    ("PATCH", VIEW, lambda count: {"masks": [SQUARE] * count}),
    ("PATCH", VIEW + "drawing/", lambda count: {"base": {}, "draft": {"masks": [SQUARE] * count}}),
)
in_a_body("A viewpoint: Calibration points", "100 items", ("PUT", VIEW + "calibration/", points))
in_a_body(
    *("A lot: Time limits", "30 elements"),
    ("PATCH", "limits/", lambda count: {"time_limits": [{"kind": "ev", "minutes": 5}] * count}),
)
in_a_body(
    *("A request: Slots to close or reopen", "10000 elements"),
    ("POST", "slots/close/", lambda count: {"slots": ["A1"] * count}),
)
in_a_body(
    *("A request: Labels to answer", "200 elements"),
    ("POST", "labels/answers/", lambda count: {"answers": [{"key": 1, "answer": None}] * count}),
)
in_a_body("An audit: Readings", "1000", ("POST", "audits/", lambda count: {"size": count}))
in_a_body(
    *("A schedule: Periods", "28 periods"),
    ("PATCH", "listing/", lambda count: {"opening_hours": [PERIOD] * count}),
)
in_a_body(
    *("Text: A slot's name", "40 characters"),
    ("POST", "slots/", text("id")),
    (*LAYOUT, lambda length: {"slots": [{"id": "y" * length, "polygon": SQUARE}]}),
)
in_a_body("Text: A level's name", "60 characters", ("POST", "levels/", text("name")))
in_a_body(
    *("Text: Any other name", "120 characters"),
    *(("PATCH", path, text("name")) for path in ("", "cameras/{camera}/", VIEW)),
    *(("POST", MANAGE + path, text("name")) for path in ("tokens/", "apps/")),
)
USERS = "POST", MANAGE + "users/"
in_a_body("Text: A user's name", "150 characters", (*USERS, text("username", password=PHRASE)))
in_a_body("Text: A user's password", "256 characters", (*USERS, text("password", username="kim")))
in_a_body(
    *("Text: A listing's address or price", "300 characters"),
    *(("PATCH", "listing/", text(field)) for field in ("address", "price")),
)
in_a_body(
    *("Text: A camera's or webhook's address", "1000 characters"),
    ("POST", "cameras/", camera),
    ("POST", "webhooks/", lambda length: {"url": "https://hooks.test/".ljust(length, "x")}),
)
in_a_body(
    *("Text: A camera's user name or password", "128 characters"),
    *(("POST", "cameras/", text(field, **camera())) for field in ("username", "password")),
)


def counted(row, cause, model, path, body, fields):
    """Fills the table to one short of the number, and asks for one more."""

    @PROBES.of(row, cause)
    def _(count, installed, send):
        known = {"lot": Lot.objects.get(), "camera": installed.camera, "user": User.objects.get()}
        with transaction.atomic():
            rows = (
                model(**fields(str(n), **known)) for n in range(model.objects.count() + 1, count)
            )
            if model is Webhook:  # Its parent table rules out a bulk insert.
                [row.save() for row in rows]
            else:
                model.objects.bulk_create(rows)
            send("POST", path, body | {"camera": installed.camera.pk})
            assert model.objects.count() == count


NEW, LATER = {"name": "New"}, "2999-01-01T00:00Z"
counted(
    *("A camera: Viewpoints", "400 .*at most 256 viewpoints", Viewpoint, "viewpoints/", NEW),
    lambda n, camera, **_: {"camera": camera},
)
counted(
    *("A lot: Cameras", "400 .*at most 5,000 cameras", Camera, "cameras/", NEW),
    lambda n, lot, **_: {"lot": lot},
)
counted(
    *("A lot: Levels", "400 .*at most 200 levels", Level, "levels/", NEW),
    lambda n, lot, **_: {"lot": lot, "name": n},
)
counted(
    *("A lot: Webhooks", "400 .*at most 10", Webhook, "webhooks/", {"url": "https://hooks.test/"}),
    lambda n, lot, **_: {"lot": lot},
)
counted(
    *(
        "A lot: Open invitations",
        "409 .*at most 100",
        Invitation,
        "invitations/",
        {"role": "admin"},
    ),
    lambda n, lot, user, **_: dict(lot=lot, role=1, digest=n, invited_by=user, expires_at=LATER),  # noqa: C408
)
counted(
    *("A lot: Audits under way", "409 3 audits are under way", Audit, "audits/", {"size": 1}),
    lambda n, lot, **_: {"lot": lot, "starts_at": LATER, "ends_at": LATER},
)
counted(
    *("A person: API tokens", "400 .*at most 200 tokens", ApiToken, MANAGE + "tokens/", NEW),
    lambda n, user, **_: {"user": user, "digest": n},
)
