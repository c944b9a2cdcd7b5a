"""Work in the background, from asking for it until its end is told, and the scheduler's chores."""

import os
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string

from benchmarks.everything.inputs import SLOTS_A_CAMERA
from benchmarks.everything.label_files import WRITERS, with_pictures
from benchmarks.everything.measuring import ROUNDS, Meter, Row, attempted
from benchmarks.everything.world import World
from occupancy.models import Viewpoint
from occupancy.pipeline.masking import set_masks
from tests.support.lot import zipped
from tests.support.site import next_message

# Once read, the other formats are stored as the first is.
_CONFIRMED = ("sheets CSV", "crops")
_UPLOADED_FRAMES = 12
_LONGEST_JOB_S = 600


def _until(check: Callable[[], object], every_s: float = 0.005) -> None:
    deadline = time.monotonic() + 120
    while not check():
        assert time.monotonic() < deadline
        time.sleep(every_s)


def _job(row: Row, world: World, path: str, **options: Any) -> Any:
    """Starts a job in the lot `main`, and gives it as it ended."""
    site, status = world.site, "queued"
    with site.socket("main", site.token) as socket:
        next_message(socket, "snapshot")
        with world.meter.measuring(row):
            key = site.call("POST", f"lots/main/{path}", **options)["key"]
            deadline = time.monotonic() + _LONGEST_JOB_S
            while status in ("queued", "running") and time.monotonic() < deadline:
                try:
                    told = next_message(socket, "job", timeout_s=0.05)
                    status = told["status"] if told["key"] == key else status
                except TimeoutError:
                    world.meter.note_children(row)
    job = site.call("GET", f"lots/main/{path.partition('/')[0]}/{key}")
    assert job["status"] == "done", job
    world.meter.wait_until_idle()
    return job


def imports(world: World) -> Iterator[Row]:
    for kind in WRITERS:
        yield attempted(Row("import", f"Preview {kind}", grows=True), _preview, world, kind)
        if kind in _CONFIRMED:
            confirm = f"imports/{world.keys.pop('previewed', 0)}/confirm"
            yield attempted(Row("import", f"Store {kind}", grows=True), _job, world, confirm)


def _preview(row: Row, world: World, kind: str) -> None:
    count = _UPLOADED_FRAMES * world.inputs.size
    upload = {"files": ("labels.zip", zipped(with_pictures(kind, world.inputs.frames(count))))}
    # Only a sheet needs to be told its camera.
    camera = {"viewpoint": world.keys["view"]} if kind.startswith("sheets") else {}
    job = _job(row, world, "imports", files=upload, data=camera)
    assert job["report"]["new"] == count * SLOTS_A_CAMERA, job
    world.keys["previewed"] = job["key"]


def retraining(world: World) -> Iterator[Row]:
    yield attempted(Row("job", "Retrain", grows=True), partial(_job, body={}), world, "runs")


def background(world: World) -> Iterator[Row]:
    site, view, wide = world.site, world.keys["view"], world.keys["wide_view"]

    def told(slug: str, kind: str, start: Callable[[], object]) -> Callable[[Row], None]:
        def measure(row: Row) -> None:
            with site.socket(slug, site.token) as socket:
                next_message(socket, "snapshot")
                with world.meter.measuring(row):
                    start()
                    next_message(socket, kind, timeout_s=120)

        return measure

    def polled(path: str, state: Callable[[], object], every_s: float) -> Callable[[Row], None]:
        def measure(row: Row) -> None:
            with world.meter.measuring(row):
                site.call("POST", path)
                _until(partial(lambda before: state() != before, state()), every_s)

        return measure

    def push(key: int = view) -> None:
        world.push(key, (world.inputs.overview if key == wide else world.frames.pop()).read())

    def hint(slug: str, key: int) -> None:
        width_m = world.inputs.rng.uniform(2.4, 2.6)
        site.call("PUT", f"lots/{slug}/viewpoints/{key}/calibration", {"slot_width_m": width_m})

    search, hook = f"lots/main/viewpoints/{view}/proposals", world.keys["webhook"]
    cases = [
        *[("Read a pushed frame", False, told("main", "frame", push))] * ROUNDS,
        ("Calibrate a view", False, told("main", "calibration", partial(hint, "main", view))),
        ("Survey a frame's vehicles", False, told("main", "vehicles", push)),
        ("Calibrate the wide view", True, told("wide", "calibration", partial(hint, "wide", wide))),
        ("Survey the wide view", True, told("wide", "vehicles", partial(push, wide))),
        ("Find slots", False, polled(search, lambda: site.call("GET", search)["progress"], 0.1)),
        (
            *("Post to a webhook", False),
            polled(f"lots/main/webhooks/{hook}/test", lambda: len(world.hooks.posts), 0.005),
        ),
        (
            *("Send an email", False),
            polled("notifications/test", lambda: len(world.mail.messages), 0.005),
        ),
    ]
    for name, grows, measure in cases:
        yield attempted(Row("job", name, grows), measure)
        world.meter.wait_until_idle(0.05)


def chores(world: World) -> Iterator[Row]:
    """Nobody calls these, so they run in this process, with the real scheduler stopped."""
    scheduler, meter = (
        world.site.processes.get("scheduler", world.site.server),
        Meter(lambda: [os.getpid()], with_children=False),
    )

    def perform(row: Row, chore: Callable[[datetime], object], days: int) -> None:
        with meter.measuring(row):
            chore(timezone.now() + timedelta(days))

    scheduler.stop()
    paths = [*settings.SCHEDULED_DUTIES, *settings.SCHEDULED_CHORES]
    # Two days on, cameras are silent, days are to be rolled up and pictures have expired.
    for days, note in [*[(0, "with nothing due")] * ROUNDS, (2, "after two days")]:
        if days:
            set_masks(Viewpoint.objects.get(pk=world.keys["view"]), [[[0, 0], [0.1, 0], [0, 0.1]]])
        for path in paths:
            row = Row("chore", f"{path.rpartition('.')[2]} {note}", grows=bool(days))
            yield attempted(row, perform, import_string(path), days)
    scheduler.start()
    scheduler.wait_for("Scheduling|Ctrl-C")
    _until(lambda: world.site.http.get("/readyz").is_success)
