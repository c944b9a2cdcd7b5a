import pytest
from django.db import IntegrityError

from occupancy.alerts.inbox import close_camera_alerts, raise_camera_alert
from occupancy.models import Alert


def test_a_camera_has_one_ongoing_alert_of_a_kind(installed):
    camera, at = installed.camera, installed.at
    first = raise_camera_alert(camera, "camera_offline", at(0), "No route to host")
    assert raise_camera_alert(camera, "camera_offline", at(5)) == first
    raise_camera_alert(camera, "camera_moved", at(5))
    close_camera_alerts(camera, ["camera_offline", "camera_frozen"], at(9))
    raise_camera_alert(camera, "camera_offline", at(20))
    assert list(Alert.objects.order_by("pk").values_list("kind", "closed_at")) == [
        ("camera_offline", at(9)),
        ("camera_moved", None),
        ("camera_offline", None),
    ]
    with pytest.raises(IntegrityError):
        installed.lot.alerts.create(camera=camera, kind="camera_moved", opened_at=at(30))


def test_managers_acknowledge_dismiss_and_restore_and_the_list_filters(installed, client_of):
    manager, url = client_of("manager"), f"{installed.api}/alerts/"
    kinds = "camera_offline", "camera_frozen", "camera_covered", "camera_moved"
    _, seen, dismissed, closed = (
        raise_camera_alert(installed.camera, kind, installed.at(n)) for n, kind in enumerate(kinds)
    )
    closed.slots.add(installed.slot("A1"))
    close_camera_alerts(installed.camera, [closed.kind], installed.at(9))
    manager.post(f"{url}{seen.pk}/acknowledge/")
    again = client_of("admin").post(f"{url}{seen.pk}/acknowledge/").json()
    assert (again["status"], again["acknowledged_by"]) == ("acknowledged", "manager")
    manager.post(f"{url}{dismissed.pk}/dismiss/")
    assert raise_camera_alert(installed.camera, dismissed.kind, installed.at(20)) == dismissed

    def listed(**filters):
        return [kinds.index(a["kind"]) for a in manager.get(url, filters).json()["results"]]

    statuses = "open", "new", "acknowledged", "dismissed", "closed", ""
    assert [listed(status=s) for s in statuses] == [[1, 0], [0], [1], [2], [3], [3, 2, 1, 0]]
    assert listed(since=installed.at(1), until=installed.at(3)) == [2, 1]
    assert listed(slot="A1") == listed(kind="camera_moved", camera=installed.camera.pk) == [3]
    assert manager.get(url, {"since": "soon"}).status_code == 400
    manager.post(f"{url}{dismissed.pk}/restore/")
    assert manager.get("/api/v1/manage/lots/").json()["results"][0]["open_alerts"] == 3


def test_a_disabled_cameras_alerts_close(installed, admin):
    raise_camera_alert(installed.camera, "camera_offline", installed.at(0))
    admin.patch(f"{installed.api}/cameras/{installed.camera.pk}/", {"is_enabled": False}, "json")
    assert Alert.objects.get().status == "closed"
