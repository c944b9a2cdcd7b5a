import logging

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from occupancy import metrics
from parkweb import schema
from parkweb.monitoring import heartbeats
from tests.support import lot

STATUS = "/api/v1/manage/status/"


def samples(text):
    """Gives a function that sums a metric's samples that have the given labels."""
    parsed = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return lambda name, **labels: sum(
        s.value
        for s in parsed
        if s.name == f"parkweb_{name}" and labels.items() <= s.labels.items()
    )


@pytest.fixture
def scrape(installed, client, settings, monkeypatch):
    settings.METRICS_TOKEN = "token"
    monkeypatch.setattr(metrics, "_totals", metrics.Totals())
    monkeypatch.setattr(heartbeats, "_own", heartbeats.Heartbeat("web", "", ""))
    return lambda: samples(client.get("/metrics", headers={"Authorization": "Bearer token"}).text)


def test_metrics_need_their_token_and_the_status_a_site_admin(client_of, settings):
    site_admin = client_of("site_admin")
    assert site_admin.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "token"
    for header, status in [("", 401), ("Bearer é", 401), ("token", 401), ("Bearer token", 200)]:
        assert site_admin.get("/metrics", headers={"Authorization": header}).status_code == status
    askers = ("anonymous", "admin", "site_admin")
    assert [client_of(who).get(STATUS).status_code for who in askers] == [401, 403, 200]


def test_metrics_and_the_status_tell_of_frames_queues_stages_and_errors(
    installed, scrape, client_of
):
    installed.show(lot.frame(), -500)
    installed.add_camera("Unseen")
    with pytest.raises(KeyError), metrics.timed("failing"):
        raise KeyError
    for seconds in (-1, 0.25, 3):
        metrics.observe("some_lag", seconds)
    metrics.count("things", 4)
    logging.getLogger("somewhere").error("Broken")
    logging.getLogger("somewhere").warning("Only odd")

    total = scrape()
    assert (total("views", state="stale"), total("views", state="never_read")) == (1, 1)
    assert (total("cameras", state="working"), total("cameras", state="waiting")) == (1, 1)
    assert total("frame_age_seconds", statistic="oldest") >= 500
    assert total("queue_depth", queue="inference") >= 1
    assert total("stage_seconds_count", stage="failing") == 1
    assert total("lag_seconds_bucket", lag="some_lag", le="0.25") == 2
    assert total("lag_seconds_sum", lag="some_lag") == 3.25
    assert total("events_total", event="things") == 4
    assert total("errors_total", source="somewhere") == 1

    status = client_of("site_admin").get(STATUS, headers={"X-Forwarded-For": "127.0.0.9"}).json()
    assert {"name": "some_lag", "count": 3, "mean_s": 3.25 / 3, "p95_within_s": 5} in status["lags"]
    assert status["errors"] == {"somewhere": 1}
    assert "without a fresh reading: 1" in status["problems"][0]
    assert "proxy at 127.0.0.1" in status["problems"][-1]


def test_probes_name_what_is_wrong(scrape, client):
    def failing():
        return [
            client.get(f"/{probe}z").json().get("failing") for probe in ("live", "health", "ready")
        ]

    def refuse(*_):
        raise OSError("down")

    assert failing() == [None, None, None]
    MigrationRecorder(connection).record_unapplied(*max(schema.applied()))
    assert failing() == [None, None, ["migrations"]]
    with connection.execute_wrapper(refuse):
        assert failing() == [None, ["database"], ["database", "migrations"]]
        assert client.get("/healthz").status_code == 503
        total = scrape()
    assert (total("service_up", service="database"), total("service_up")) == (0, 2)


@given(*[st.lists(st.floats(0, 1000), min_size=1)] * 2)
def test_recent_totals_are_what_came_after_the_earlier_ones(early, late):
    earlier, now = metrics.Totals(), metrics.Totals()
    for totals, waits in ((earlier, early), (now, early + late)):
        for seconds in waits:
            totals.lags["wait"].add(seconds)
    now.merge(earlier, -1)
    recent = now.lags["wait"]
    assert recent.count == len(late)
    assert recent.bound_s(1) == next((b for b in metrics.BOUNDS_S if b >= max(late)), None)
