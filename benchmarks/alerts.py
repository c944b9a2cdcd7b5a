"""Replays both UFPR05 days through the whole pipeline, on their own clock, and lists each alert."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import (
    UFPR05_DAYS,
    Stopwatch,
    options_parser,
    print_table,
    ufpr05,
    use_one_core,
)
from benchmarks.drift import outlines_by_name
from benchmarks.parking import shifted_by_half
from occupancy.vision.frames import decode_frame
from occupancy.vision.outlines import Outlines
from parkweb.commands.serving import migrated
from training.formats.dataset import LabelledFrame


def replay(frames: list[LabelledFrame], outlines: dict[str, Any], pictures: Path | None) -> None:
    # These need Django to be set up.
    import parkweb.celery  # noqa: F401  The pipeline queues tasks, which nothing takes here.
    from occupancy.models import Alert, ViewSurvey
    from occupancy.storage import read_file
    from occupancy.vehicles.surveying import survey_viewpoint
    from tests.support.platform import Installed

    installed, first = Installed("replay"), frames[0].taken_at
    layout = {"slots": [{"id": name, "polygon": outline} for name, outline in outlines.items()]}
    installed.camera.delete()
    camera, surveys = installed.add_camera("UFPR05", layout, interval_s=300), Stopwatch()
    vehicles = []
    for frame in frames:
        assert frame.taken_at and first
        installed.show(frame.read(), (frame.taken_at - first).total_seconds(), camera)
        with surveys:
            survey_viewpoint(camera.viewpoints.get().pk)
        latest = ViewSurvey.objects.filter(surveyed_at=camera.viewpoints.get().read_at)
        vehicles += [vehicle for survey in latest for vehicle in survey.vehicles]
    alerts = list(Alert.objects.order_by("pk"))
    rows = [
        (
            alert.pk,
            alert.kind,
            alert.details.get("near", ""),
            alert.details.get("overhang_m", ""),
            *(
                f"{first + (at - installed.start):%d %b %H:%M}" if at else ""
                for at in (alert.opened_at, alert.closed_at)
            ),
        )
        for alert in alerts
    ]
    print_table(("Alert", "Kind", "Near slot", "Overhang, m", "Opened", "Closed"), rows)
    print(f"\n{len(alerts)} alerts in {len(frames)} frames of {len(outlines)} slots.")
    judged, flagged = (sum(bool(v[key]) for v in vehicles) for key in ("judged", "violation"))
    print(f"Frame by frame: {len(vehicles):,} vehicles, {judged:,} judged, {flagged:,} flagged.")
    print(f"A whole survey takes {surveys.median_ms:.0f} ms (median).")
    for alert in alerts:
        if pictures and alert.picture_key:
            pictures.mkdir(parents=True, exist_ok=True)
            (pictures / f"{alert.pk}.jpg").write_bytes(read_file(alert.picture_key))


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--pictures", type=Path, help="a folder for the alerts' pictures")
    parser.add_argument("--shifted", action="store_true", help="move the layout by half a slot")
    options = parser.parse_args()
    frames = ufpr05(options.data, *UFPR05_DAYS)
    outlines = outlines_by_name(frames)
    if options.shifted:
        size = decode_frame(frames[0].read()).shape[1::-1]
        moved = shifted_by_half(Outlines(list(outlines.values())), size)
        outlines = dict(zip(outlines, moved, strict=True))
    use_one_core()
    os.environ["DJANGO_SETTINGS_MODULE"] = "parkweb.settings"
    with TemporaryDirectory() as folder, migrated(Path(folder)):
        replay(frames, outlines, options.pictures)


if __name__ == "__main__":
    main()
