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
