"""Replays both UFPR05 days through the pipeline, and saves each alert's picture to be looked at."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import UFPR05_DAYS, options_parser, print_table, ufpr05
from benchmarks.drift import Replay
from parkweb.commands.serving import migrated
from training.formats.dataset import LabelledFrame


def alerts_of(frames: list[LabelledFrame], pictures: Path) -> Iterator[list[object]]:
    from django.core.files.storage import default_storage

    from occupancy.vehicles.surveying import survey_viewpoint

    replay, first = Replay(frames), frames[0].taken_at
    viewpoint = replay.camera.viewpoints.get()
    for frame in frames:
        replay.show(frame, frame.read())
        survey_viewpoint(viewpoint.pk)
    assert first
    for alert in replay.camera.lot.alerts.filter(camera=replay.camera).order_by("pk"):
        opened = first + (alert.opened_at - replay.start)
        minutes = alert.closed_at and round((alert.closed_at - alert.opened_at).seconds / 60)
        picture = pictures / f"{alert.pk}.jpg"
        picture.write_bytes(default_storage.open(alert.picture_key).read())
        details = alert.details
        yield [opened, minutes, alert.kind, details["near"], details["overhang_m"], picture.name]


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--pictures", type=Path, default=Path("data/alerts"))
    options = parser.parse_args()
    options.pictures.mkdir(parents=True, exist_ok=True)
    os.environ["DJANGO_SETTINGS_MODULE"] = "parkweb.settings"
    with TemporaryDirectory() as folder, migrated(Path(folder)):
        from django.conf import settings

        import parkweb.celery  # noqa: F401  The pipeline queues tasks, which nothing takes here.

        settings.FRAME_OBSERVERS = ["occupancy.vehicles.surveying.observe"]
        print_table(
            ("Opened", "Minutes open", "Kind", "Near slot", "Overhang m", "Picture"),
            (
                row
                for day in UFPR05_DAYS
                for row in alerts_of(ufpr05(options.data, day), options.pictures)
            ),
        )


if __name__ == "__main__":
    main()
