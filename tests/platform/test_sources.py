from datetime import timedelta

from django.utils import timezone

from occupancy.cameras import source_of
from occupancy.models import Camera
from occupancy.pipeline.analysis import analyse_frame
from occupancy.pipeline.intake import capture_frame
from occupancy.pipeline.scheduling import queue_due_captures
from parkweb.celery import app
from tests.support import lot


def capture(installed, camera):
    capture_frame(camera.pk)
    analyse_frame(camera.viewpoints.get().pk)
    camera.refresh_from_db()
    return installed.states()


def folder_camera(installed, source, path):
    return installed.add_camera("Folder", source=source, config={"path": str(path)})


def test_a_watched_folder_gives_its_newest_frame_once(installed, tmp_path):
    camera = folder_camera(installed, "folder", tmp_path)
    lot.write_files(tmp_path, {"z.jpg": lot.frame(), "notes.txt": "not a frame"})
    assert capture(installed, camera) == lot.states()
    assert source_of(camera).capture(camera, timezone.now()) is None
    lot.write_files(tmp_path, {"today/a.JPG": lot.frame(("B1",))[:9000]})
    assert capture(installed, camera) == lot.states()
    lot.write_files(tmp_path, {"today/a.JPG": lot.frame(("B1",))})
    assert capture(installed, camera) == lot.states(("B1",))


def test_a_watched_folder_does_not_pass_off_an_old_file_as_news(installed, tmp_path):
    camera = folder_camera(installed, "folder", lot.write_files(tmp_path, {"a.jpg": lot.frame()}))
    assert source_of(camera).capture(camera, timezone.now() + timedelta(hours=1)) is None


def test_a_replayed_folder_loops_in_name_order_and_passes_a_bad_file(installed, tmp_path):
    files = {
        "sunny/1.jpg": lot.frame(("A1",)),
        "cloudy/2.jpg": b"junk",
        "cloudy/3.jpg": lot.frame(("A2",)),
    }
    camera = folder_camera(
        installed, "replay", lot.write_files(tmp_path / "frames", files).resolve()
    )
    seen = [capture(installed, camera)["A1"] for _ in range(4)]
    assert seen == ["occupied", "occupied", "free", "occupied"]


def test_a_missing_folder_is_reported_on_its_camera(installed, tmp_path):
    camera = folder_camera(installed, "folder", tmp_path / "gone")
    capture(installed, camera)
    assert "no such folder" in camera.fault
    assert str(tmp_path) not in camera.fault


def test_the_scheduler_keeps_one_capture_in_flight_and_retries_a_lost_one(installed, tmp_path):
    camera = folder_camera(installed, "folder", tmp_path)

    def queued_at(seconds):
        queue_due_captures(installed.at(seconds))
        with app.connection_for_write() as broker:
            return broker.default_channel.queue_purge("capture")

    assert [queued_at(seconds) for seconds in (5, 6, 20, 40)] == [1, 0, 0, 1]
    Camera.objects.filter(pk=camera.pk).update(is_enabled=False)
    assert queued_at(100) == 0


def test_a_half_written_upload_is_waited_for_while_the_one_before_is_read(installed, tmp_path):
    camera, whole = folder_camera(installed, "folder", tmp_path), lot.frame(("B1",))
    lot.write_files(tmp_path, {"1.jpg": lot.frame()})
    for part in (b"", whole[:9000], whole[:9000].ljust(len(whole), b"\0")):
        lot.write_files(tmp_path, {"2.jpg": part, "3.jpg.part": whole})
        assert (capture(installed, camera), camera.fault) == (lot.states(), "")
    # One that stays broken is passed on, to be reported.
    assert source_of(camera).capture(camera, timezone.now() + timedelta(seconds=20)).data == part
    lot.write_files(tmp_path, {"2.jpg": whole})
    assert capture(installed, camera) == lot.states(("B1",))
