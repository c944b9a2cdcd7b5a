"""No list asks the database once for each of its rows."""

from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from occupancy.models import Correction, Lot, Role, Viewpoint
from tests.support import lot as scene
from training.models import Label, LabelImport, Status, TrainingRun

LISTS = [
    *("", "map/", "slots/", "levels/", "cameras/", "viewpoints/", "members/", "alerts/"),
    *("audits/", "labels/", "training-frames/", "imports/", "runs/", "models/"),
]


def add_one_of_each(installed, number):
    lot, name, now = installed.lot, f"n{number}", installed.start
    outline = scene.layout()["slots"][0]["polygon"]
    camera = installed.add_camera(name, {"slots": [{"id": name, "polygon": outline}]})
    slot, user = installed.slot(name), User.objects.create(username=name)
    Lot.objects.create(slug=name, name=name).first_level()
    Correction.objects.create(slot=slot, author=user, made_at=now, scenes={})
    lot.levels.create(name=name)
    lot.memberships.create(user=user, role=Role.VIEWER)
    alert = lot.alerts.create(kind="over_line", camera=camera, opened_at=now, acknowledged_by=user)
    alert.slots.add(slot)
    audit = lot.audits.create(author=user, starts_at=now, ends_at=now)
    audit.samples.create(slot=slot, due_at=now)
    frame = lot.training_frames.create(digest=name, name=name, size_bytes=1)
    Label.objects.create(frame=frame, slot=slot, outline=outline, occupied=True)
    LabelImport.objects.create(lot=lot, status=Status.DONE)
    run = TrainingRun.objects.create(lot=lot, status=Status.DONE)
    lot.model_versions.create(number=number, run=run)


def test_lists_take_as_many_queries_for_four_rows_as_for_one(installed, client_of):
    client = client_of("site_admin")

    def queries():
        counts = {}
        for path in ["/api/v1/manage/lots/", *(f"{installed.api}/{name}" for name in LISTS)]:
            with CaptureQueriesContext(connection) as captured:
                assert client.get(path).status_code == 200
            counts[path] = len(captured)
        return counts

    add_one_of_each(installed, 1)
    before = queries()
    for number in 2, 3, 4:
        add_one_of_each(installed, number)
    assert queries() == before


def test_each_audit_of_a_page_has_its_own_findings(installed, admin):
    slot, now = installed.lot.slots.first(), installed.start
    for rows in (
        [{"reading": "free", "answer": "occupied"}, {"due_at": now}],
        [{"reading": "free", "jpeg": b"x"}] * 3,
        [],
    ):
        audit = installed.lot.audits.create(starts_at=now, ends_at=now)
        for fields in rows:
            audit.samples.create(slot=slot, **fields)
    page = sorted(admin.get(f"{installed.api}/audits/").json()["results"], key=lambda a: a["key"])
    found = [
        (f["drawn"], f["awaited"], f["to_review"], f["false_free"]["count"])
        for f in (audit["findings"] for audit in page)
    ]
    assert found == [(2, 1, 0, 1), (3, 0, 3, 0), (0, 0, 0, 0)]


def test_one_slot_is_read_from_its_own_cameras_alone(installed, admin):
    installed.show(scene.frame())
    slot, outline = installed.lot.slots.first(), scene.layout()["slots"][0]["polygon"]
    other = installed.add_camera("Other", {"slots": [{"id": "far", "polygon": outline}]})
    # These would fail the request if they were looked at.
    Viewpoint.objects.filter(camera=other).update(readings=[1], fresh_until=installed.at(3600))
    status = admin.get(f"{installed.api}/slots/{slot.pk}/").json()["status"]
    assert status["state"] == slot.state and status["p_occupied"] is not None
