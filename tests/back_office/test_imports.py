import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from occupancy import editing
from occupancy.models import Lot
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import decode_frame
from occupancy.vision.layout import parse_layout
from tests.support import lot
from training.formats.words import time_in_name
from training.labels.import_plan import ImportPlan
from training.labels.store import as_dataset
from training.labels.uploads import discard_old_uploads
from training.models import Label, LabelImport, TrainingFrame


def outcome(job):
    return [job["report"][key] for key in ("new", "changed", "unchanged", "problem_count")]


def stored_files(settings):
    return [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_a_preview_shows_counts_errors_and_overlays_and_stores_no_label(installed, admin, upload):
    files = lot.labelled_files(2)
    files["labels.csv"] += b"\nbroken.jpg,A1,free\nmissing.jpg,A1,free"
    job = upload(files | {"broken.jpg": lot.frame()[:5000]}, confirm=False, loose=True)
    assert outcome(job) == [24, 0, 0, 2]
    assert job["report"]["problems"] == [
        {
            "where": "labels.csv, row 27",
            "message": "no image named 'missing.jpg' came with the labels",
        },
        {"where": "broken.jpg", "message": "the image is corrupt or cut short"},
    ]
    assert (
        decode_frame(admin.get(f"{installed.api}/imports/{job['key']}/overlays/1/").content).shape[
            1
        ]
        == 960
    )
    assert not TrainingFrame.objects.exists()


def test_importing_twice_adds_nothing_and_a_corrected_file_changes_one_label(upload):
    files = lot.labelled_files(2)
    assert outcome(upload(files)) == [24, 0, 0, 0]
    assert outcome(upload(files)) == [0, 0, 24, 0]
    corrected = files["labels.csv"].replace(b"free", b"occupied", 1)
    assert outcome(upload({"labels.csv": corrected})) == [0, 1, 23, 0]
    assert (Label.objects.filter(source="upload").count(), TrainingFrame.objects.count()) == (24, 2)


def test_labels_in_a_second_format_are_not_dropped_without_a_word(upload):
    yolo = {"a.jpg": lot.frame(), "a.txt": "0 0.5 0.5 0.1 0.1", "classes.txt": "free"}
    job = upload(lot.labelled_files(1) | yolo | {"index.csv": "id,picture\n1,a.jpg"}, confirm=False)
    (problem,) = job["report"]["problems"]
    assert (job["report"]["new"], problem["where"]) == (1, "labels.csv, row 2")


def test_a_failure_while_storing_leaves_nothing(upload, settings, monkeypatch):
    def fail(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(type(Label.objects), "bulk_create", fail)
    with pytest.raises(OSError, match="No space"):
        upload(lot.labelled_files(2))
    assert not TrainingFrame.objects.exists()
    assert not [path for path in stored_files(settings) if "frames" in path.parts]


@pytest.mark.parametrize("kind", ["csv", "coco"])
def test_an_export_imports_again_as_the_same_labels(installed, admin, upload, kind):
    installed.show(lot.frame())
    upload(lot.labelled_files(2))
    labels = Label.objects.filter(source="upload").values_list("frame__digest", "slot", "occupied")
    before, names = sorted(labels), sorted(set(labels.values_list("frame__name", flat=True)))
    response = admin.get(f"{installed.api}/labels/export/?kind={kind}")
    with zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))) as archive:
        exported = {name: archive.read(name) for name in archive.namelist()}
    assert outcome(upload(exported)) == [0, 0, 24, 0]
    TrainingFrame.objects.all().delete()
    assert outcome(upload(exported)) == [24, 0, 0, 0]
    assert sorted(labels.all()) == before
    assert sorted(TrainingFrame.objects.values_list("name", flat=True)) == names


def test_unnamed_boxes_match_slots_by_geometry_and_keep_their_outlines(installed, upload):
    boxes = [
        (*bounds.mean(axis=0), *(bounds[1] - bounds[0])) for bounds in lot.OUTLINES.bounds[[2, 7]]
    ]
    lines = [f"1 {' '.join(map(str, box))}" for box in [*boxes, (0.5, 0.03, 0.05, 0.05)]]
    upload({"a.jpg": lot.frame(), "a.txt": "\n".join(lines), "classes.txt": "free\noccupied"})
    outlines = list(Label.objects.values_list("outline", flat=True))
    editing.apply_layout(installed.viewpoint, parse_layout({"slots": []}))
    assert list(Label.objects.values_list("slot__name", "outline")) == list(
        zip(["A3", "B2", None], outlines, strict=True)
    )


def test_an_upload_does_not_overrule_a_person(installed, admin, upload):
    files = lot.labelled_files(1)
    upload(files)
    label = Label.objects.filter(occupied=True).first()
    admin.post(
        f"{installed.api}/labels/answers/",
        {"answers": [{"key": label.pk, "answer": "free"}]},
        format="json",
    )
    assert outcome(upload(files)) == [0, 0, 11, 1]
    assert Label.objects.get(pk=label.pk).occupied is False


def test_nor_a_person_who_answers_while_it_is_being_stored(upload, monkeypatch):
    files = lot.labelled_files(1)
    upload(files)
    work_out = ImportPlan.work_out

    def answered_meanwhile(plan, on_frame):
        work_out(plan, on_frame)
        if LabelImport.objects.filter(is_confirmed=True, status="running").exists():
            Label.objects.update(source="person")

    monkeypatch.setattr(ImportPlan, "work_out", answered_meanwhile)
    with pytest.raises(BadInput, match="answered during the import"):
        upload({"labels.csv": files["labels.csv"].replace(b"free", b"occupied")})
    assert Label.objects.filter(occupied=False).exists()


def test_outlines_find_their_camera_among_many_and_its_name_settles_a_tie(installed, upload):
    for number in range(5):
        camera = installed.add_camera(f"Pole {number}")
        slots = [
            {"id": f"{number}-{name}", "polygon": (outline * min(0.5 + number / 6, 1)).tolist()}
            for name, outline in zip(lot.NAMES, lot.OUTLINES.polygons, strict=True)
        ]
        editing.apply_layout(camera.viewpoints.get(), parse_layout({"slots": slots}))
    outline = lot.OUTLINES.polygons[0]
    rows = f'a,,free,"{(outline / 2).tolist()}",\nb,,free,"{outline.tolist()}",POLE 4'
    table = f"frame,slot,state,outline,camera\n{rows}"
    upload({"a.jpg": lot.frame(), "b.jpg": lot.black_frame(), "a.csv": table})
    assert list(Label.objects.values_list("slot__name", flat=True)) == ["0-A1", "4-A1"]


def test_training_counts_days_by_the_lots_clock(installed, upload):
    installed.show(lot.frame())
    upload(lot.labelled_files(1))
    Lot.objects.update(time_zone="America/Los_Angeles")
    TrainingFrame.objects.update(taken_at=datetime(2026, 3, 2, 3, tzinfo=UTC))
    frames = as_dataset(TrainingFrame.objects.all(), Label.objects.all())
    assert [str(frame.taken_at) for frame in frames] == [
        "2026-03-01 19:00:00",
        "2026-03-02 03:00:00",
    ]


def test_a_collected_frames_name_is_on_the_lots_clock_as_an_import_reads_it(installed):
    Lot.objects.update(time_zone="Asia/Tokyo")
    installed.show(lot.frame())
    (frame,) = as_dataset(TrainingFrame.objects.all(), Label.objects.all())
    assert time_in_name(frame.name) == frame.taken_at.replace(microsecond=0)


def test_slot_names_alone_need_a_camera_when_there_are_several(installed, upload):
    installed.add_camera("Roof")
    (problem,) = upload(lot.labelled_files(1), confirm=False)["report"]["problems"]
    assert "choose the camera" in problem["message"]


def test_an_unsafe_archive_is_refused_at_once(installed, admin, settings):
    archive = io.BytesIO(lot.zipped({"../labels.csv": "x"}))
    archive.name = "labels.zip"
    response = admin.post(f"{installed.api}/imports/", {"files": archive})
    assert (response.status_code, stored_files(settings)) == (400, [])
    assert "unsafe path" in response.json()["detail"]


def test_an_unconfirmed_upload_is_dropped_after_a_day(installed, upload, settings):
    upload(lot.labelled_files(1), confirm=False)
    discard_old_uploads(installed.start + timedelta(hours=23))
    assert stored_files(settings)
    discard_old_uploads(installed.start + timedelta(hours=25))
    assert (stored_files(settings), LabelImport.objects.count()) == ([], 0)
