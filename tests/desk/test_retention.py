from datetime import timedelta
from unittest.mock import patch

import pytest
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from occupancy.history.rollups import catch_up
from occupancy.models import AuditSample, Lot, ReferenceFrame, Retention
from tests.back_office.conftest import upload  # noqa: F401
from tests.cameras.pictures import ALL_UNKNOWN, alerts, moved
from tests.desk.conftest import frame, without
from tests.support import lot
from training import retention
from training.labels import discarding
from training.models import Label, LabelImport
from training.retention import enforce_retention

DAY = 24 * 3600
ALL = {"camera": None, "since": None, "until": None}


def files(settings):
    return [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def add_alert(installed, second, camera=None, **fields):
    key = default_storage.save(f"{installed.lot.storage_folder}/alerts/a.jpg", ContentFile(b"x"))
    camera = camera or installed.camera
    return installed.lot.alerts.create(
        kind="outside", camera=camera, opened_at=installed.at(second), picture_key=key, **fields
    )


@pytest.fixture
def stocked(installed, manager, correct):
    """With one of everything, and three frames, of which the last is labelled."""
    for second, cars in ((-60, lot.SOME), (-30, without("A1")), (0, without("A1", "A3"))):
        installed.show(frame(cars), second)
    correct("A4", "free")
    manager.post(f"{installed.api}/audits/", {"size": 2, "hours": 0}, format="json")
    add_alert(installed, 0, closed_at=installed.at(1))
    add_alert(installed, 0)
    return installed


def test_each_kind_goes_after_its_own_period(stocked, settings):
    def after(days):
        enforce_retention(stocked.at(days * DAY))
        return (
            stocked.lot.training_frames.count(),
            len(files(settings)),
            AuditSample.objects.filter(jpeg__isnull=False).count(),
            stocked.lot.alerts.count(),
            stocked.lot.audits.count(),
            len(stocked.history("A1")),
            Session.objects.count(),
        )

    assert after(6) == (3, 5, 2, 2, 1, 2, 1)
    assert after(8) == (1, 3, 2, 2, 1, 2, 1)
    assert after(15) == (1, 1, 0, 2, 1, 2, 0)
    catch_up(stocked.lot.pk, stocked.at(3 * DAY))
    assert after(401) == (1, 1, 0, 1, 0, 1, 0)
    assert Label.objects.by_people().get().frame.read() == frame(without("A1", "A3"))


def test_a_new_period_counts_at_once_but_spares_the_activity_log(stocked, admin):
    enforce_retention(stocked.at(3 * DAY))
    periods = {"frames_days": None, "evidence_days": 1, "events_days": 1}
    assert admin.patch(f"{stocked.api}/retention/", periods, format="json").json() == periods
    enforce_retention(stocked.at(3 * DAY + 60))
    assert (stocked.lot.training_frames.count(), stocked.lot.alerts.get().picture_key) == (3, "")
    assert stocked.lot.activity.count() == 3


def test_a_call_does_bounded_work_and_the_next_goes_on(stocked, monkeypatch):
    monkeypatch.setattr(discarding, "BATCH", 1)
    monkeypatch.setattr(retention, "_ROWS_FOR_S", -1)
    for left in (2, 1):
        enforce_retention(stocked.at(8 * DAY))
        assert stocked.lot.training_frames.count() == left


def test_lots_that_are_not_due_cost_nothing(db, django_assert_max_num_queries):
    lots = Lot.objects.bulk_create(Lot(slug=f"lot-{n}") for n in range(1000))
    now = timezone.now()
    Retention.objects.bulk_create(Retention(lot=each, due_at=now + timedelta(1)) for each in lots)
    with django_assert_max_num_queries(12):
        enforce_retention(now)


def test_lots_from_before_the_upgrade_keep_everything(transactional_db):
    old = MigrationExecutor(connection).migrate([("occupancy", "0007_rollups")]).apps
    old.get_model("occupancy", "Lot").objects.create(slug="old", name="Old")
    call_command("migrate", verbosity=0)
    now = timezone.now()
    for each in (Lot.objects.get(), Lot.objects.create(slug="new")):
        each.alerts.create(kind="outside", opened_at=now, closed_at=now)
    enforce_retention(now + timedelta(days=5000))
    assert list(Lot.objects.filter(alerts__isnull=False).values_list("slug", flat=True)) == ["old"]


def erase(installed, admin, path="", **fields):
    return admin.post(f"{installed.api}/erasure/{path}", ALL | fields, format="json").json()


def test_erasing_leaves_no_picture_stored_or_cached(stocked, admin, settings, upload):  # noqa: F811
    upload(lot.labelled_files(1))
    stocked.show(frame(noise=1), 1, stocked.add_camera("New", {"slots": []}))
    admin.post(f"{stocked.api}/viewpoints/{stocked.viewpoint.pk}/realignment/")
    counted = erase(stocked, admin, "count/")
    assert list(counted.values()) == [4, 13, 2, 2, 1, 2]
    assert erase(stocked, admin) == counted
    assert not files(settings)
    assert not [key for key, pickled in cache._cache.items() if b"\xff\xd8\xff" in pickled]
    assert not (ReferenceFrame.objects.exists() or LabelImport.objects.exists())
    assert set(erase(stocked, admin, "count/").values()) == {0}
    stocked.show(frame(noise=2), 30)
    assert stocked.states(30) == lot.states()
    assert ReferenceFrame.objects.exists()


def test_erasing_a_reference_keeps_a_drifted_cameras_outlines_on_their_slots(installed, admin):
    installed.show(lot.frame())
    installed.show(moved(lot.frame(), right=0.04), 30)
    erase(installed, admin)
    installed.show(moved(lot.frame(("A2",)), right=0.04), 60)
    left = min(x for x, _ in installed.slot("A1").views.get().outline)
    assert left == pytest.approx(lot.OUTLINES.bounds[0, 0, 0] + 0.04, abs=0.004)
    assert installed.states(60) == lot.states(("A2",))


def test_erasing_a_reference_leaves_a_moved_camera_unread_until_it_is_realigned(installed, admin):
    installed.show(lot.frame())
    installed.show(moved(lot.frame(), right=0.15), 30)
    erase(installed, admin)
    installed.show(lot.frame(), 60)
    assert (installed.states(60), alerts()) == (ALL_UNKNOWN, [("camera_moved", True)])
    url = f"{installed.api}/viewpoints/{installed.viewpoint.pk}/realignment/"
    admin.post(f"{url}accept/", {"token": admin.post(url).json()["token"]}, format="json")
    installed.show(lot.frame(), 90)
    assert (installed.states(90), alerts()) == (lot.states(), [("camera_moved", False)])


def test_erasing_spares_other_cameras_and_other_times(stocked, admin):
    roof = stocked.add_camera("Roof")
    stocked.show(frame(noise=1), -30, roof)
    kept = add_alert(stocked, -30, roof)
    add_alert(stocked, -30)
    asked = {"camera": stocked.camera.pk, "since": stocked.at(-30), "until": stocked.at(0)}
    assert list(erase(stocked, admin, **asked).values())[:4] == [1, 0, 1, 0]
    left = stocked.lot.training_frames.values_list("camera_name", "taken_at")
    assert list(left) == [
        ("Gate", stocked.at(-60)),
        ("Gate", stocked.at(0)),
        ("Roof", stocked.at(-30)),
    ]
    assert default_storage.exists(kept.picture_key)
    assert admin.post(f"{stocked.api}/erasure/", {"from": "x"}, format="json").status_code == 400


def test_an_uploads_time_is_read_on_the_lots_clock(installed, admin, upload):  # noqa: F811
    admin.patch(f"{installed.api}/", {"time_zone": "Asia/Tokyo"}, format="json")
    upload(lot.labelled_files(1))
    for hour, frames in (("10", 0), ("01", 1)):
        during = {"since": f"2026-03-01T{hour}:00Z", "until": f"2026-03-01T{hour}:30Z"}
        assert erase(installed, admin, "count/", **during)["frames"] == frames


def test_files_that_storage_failed_to_delete_go_later(stocked, admin, settings):
    with patch.object(default_storage, "delete", side_effect=OSError):
        assert erase(stocked, admin)["frames"] == 3
    assert len(files(settings)) == 5
    enforce_retention(stocked.at(60))
    assert not files(settings)


def test_so_does_the_file_of_a_frame_that_is_deleted_by_itself(
    installed, admin, settings, django_capture_on_commit_callbacks
):
    installed.show(lot.frame())
    url = f"{installed.api}/training-frames/{installed.lot.training_frames.get().pk}/"
    with (
        patch.object(default_storage, "delete", side_effect=OSError),
        django_capture_on_commit_callbacks(execute=True),
    ):
        assert admin.delete(url).status_code == 204
    assert len(files(settings)) == 1
    enforce_retention(installed.at(60))
    assert not files(settings)
