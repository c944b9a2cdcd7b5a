from datetime import timedelta

import pytest

from occupancy.pipeline import watching


@pytest.fixture(autouse=True)
def no_camera_alerts_for_staged_vehicles(request, monkeypatch):
    """These modules resend one rendered frame for minutes on end, and count every alert."""
    if request.path.stem in ("test_parking_alerts", "test_plan"):
        for limit in ("_FROZEN_AFTER", "_BLIND_AFTER"):
            monkeypatch.setattr(watching, limit, (1, timedelta(days=1)))
