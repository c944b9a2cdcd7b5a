"""Sets up the lot that `demo` serves: rendered, or replayed from a data set."""

import hashlib
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

from django.db import transaction
from django.utils import timezone

from occupancy import editing
from occupancy.models import Listing, Lot, Slot
from occupancy.vision.errors import BadInput
from occupancy.vision.layout import Layout, parse_layout
from training.formats.dataset import Dataset, LabelledFrame
from training.simulated_history import simulate_history
from training.simulator.demo_lot import CAMERAS, demo_plan, demo_scene

SLUG = "demo"
_INTERVAL_S = 1.5
# The demo's cars come and go within minutes.
_GRACE_S = 15
_SIMULATED_PAST = timedelta(weeks=4)
_LONGEST_PAUSE = timedelta(hours=24)


@transaction.atomic
def set_up_rendered_lot() -> None:
    if not (lot := _new_lot("Demo lot", debounce_s=2, shows={"cameras__source": "simulator"})):
        return
    level, bays = lot.first_level(), demo_plan().bays
    Slot.objects.bulk_create(
        Slot(
            lot=lot,
            level=level,
            name=b.name,
            kind=b.kind,
            plan_outline=(b.corners * (1, -1)).round(2).tolist(),
        )
        for b in bays
    )
    now = timezone.now()
    simulate_history(lot, now - _SIMULATED_PAST, now)
    Listing.objects.create(
        lot=lot, latitude=51.4779, longitude=0, price="Free of charge", capacity=len(bays)
    )
    for view in CAMERAS:
        outlines = {bay.name: demo_scene(view).outline(bay) for bay in bays}
        slots = [
            {"id": name, "polygon": o.round(5)} for name, o in outlines.items() if o is not None
        ]
        layout = parse_layout({"slots": slots, "slot_width_m": bays[0].width})
        _add_camera(lot, view.title(), "simulator", {"view": view}, layout)


@transaction.atomic
def set_up_replayed_lot(dataset: Dataset, replays: Path) -> None:
    series = longest_series(dataset)
    frames_folder = replays / hashlib.sha256(series[0].read() + series[-1].read()).hexdigest()[:12]
    frames_folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(series):
        (frames_folder / f"{number:06}{PurePosixPath(frame.name).suffix}").write_bytes(frame.read())
    camera = series[0].camera.upper() or "Camera"
    # Frames are minutes apart in the recording, so there is nothing to debounce.
    shows = {"cameras__config__path": str(frames_folder)}
    if lot := _new_lot(f"{dataset.format} {camera}, replayed"[:120], debounce_s=0, shows=shows):
        labels = max((frame.labels for frame in series), key=len)
        slots = [
            {"id": label.slot or number, "polygon": label.outline}
            for number, label in enumerate(labels, 1)
            if label.outline is not None
        ]
        _add_camera(
            lot, camera, "replay", {"path": str(frames_folder)}, parse_layout({"slots": slots})
        )


def longest_series(dataset: Dataset) -> list[LabelledFrame]:
    """The longest run of one camera's frames, in time order, with no pause of more than a day."""
    by_camera: dict[str, list[tuple[datetime, LabelledFrame]]] = defaultdict(list)
    for frame in dataset.frames:
        if frame.taken_at and not frame.is_crop:
            by_camera[frame.camera].append((frame.taken_at, frame))
    runs: list[list[LabelledFrame]] = []
    for timed in by_camera.values():
        previous = datetime.min
        for taken_at, frame in sorted(timed, key=lambda pair: pair[0]):
            if taken_at - previous > _LONGEST_PAUSE:
                runs.append([])
            runs[-1].append(frame)
            previous = taken_at
    if len(longest := max(runs, key=len, default=[])) < 2:
        raise BadInput(f"this {dataset.format} data set has no series of timed frames to replay")
    return longest


def _new_lot(name: str, debounce_s: int, shows: dict[str, str]) -> Lot | None:
    """Gives the slug to the lot whose cameras match `shows`; None when that lot already exists.

    Another demo's lot is set aside with its labels and models, and comes back when asked for.
    """
    for other in Lot.objects.filter(slug=SLUG):
        other.cameras.update(is_enabled=False)
        Lot.objects.filter(pk=other.pk).update(slug=f"{SLUG}-{other.pk}", is_public=False)
    if lot := Lot.objects.filter(slug__startswith=f"{SLUG}-", **shows).first():
        lot.cameras.update(is_enabled=True)
        Lot.objects.filter(pk=lot.pk).update(slug=SLUG, is_public=True)
        return None
    return Lot.objects.create(
        slug=SLUG, name=name, is_public=True, debounce_s=debounce_s, grace_s=_GRACE_S
    )


def _add_camera(lot: Lot, name: str, source: str, config: dict[str, str], layout: Layout) -> None:
    camera = editing.add_camera(
        lot, name=name, source=source, config=config, interval_s=_INTERVAL_S
    )
    editing.apply_layout(camera.viewpoints.get(), layout)
