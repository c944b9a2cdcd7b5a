import subprocess
from contextlib import closing

import dj_database_url
import psycopg2
import pytest
from celery import Celery
from django.db.utils import ConnectionHandler
from kombu.exceptions import OperationalError

from parkweb import redis_broker
from parkweb.redis_cache import shared_client
from tests.support.needs import program
from tests.support.processes import free_port, redis, redis_service


@pytest.fixture
def broker_at(settings):
    def broker(url):
        settings.REDIS_URL = url
        shared_client.cache_clear()
        app = Celery(broker=url.partition("?")[0], set_as_current=False, fixups=())
        app.conf.update(broker_transport="parkweb.redis_broker:Transport", task_publish_retry=False)
        return app

    settings.CACHES = {"default": settings.CACHES["default"] | {"OPTIONS": {"socket_timeout": 5}}}
    yield broker
    shared_client.cache_clear()


def test_a_queue_without_a_worker_keeps_only_its_newest_tasks(broker_at, tmp_path, monkeypatch):
    monkeypatch.setattr(redis_broker, "LONGEST_QUEUE", 3)
    with redis(tmp_path) as url, broker_at(url) as app:
        for number in range(5):
            app.send_task("unwanted", (number,), queue="idle")
        with app.connection() as connection, connection.SimpleQueue("idle") as queue:
            waiting = [queue.get_nowait().payload[0] for _ in range(queue.qsize())]
    assert waiting == [[2], [3], [4]]


def test_tasks_go_only_to_a_redis_whose_certificate_is_trusted(broker_at, tmp_path):
    certificate, key, port = tmp_path / "certificate", tmp_path / "key", free_port()
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=r -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    files = "--tls-cert-file", certificate, "--tls-key-file", key
    with redis_service(tmp_path, "--tls-port", port, "--tls-auth-clients", "no", *files):
        url = f"rediss://127.0.0.1:{port}/0"
        with broker_at(url) as app, pytest.raises(OperationalError, match="verify failed"):
            app.connection().ensure_connection(max_retries=0)
        with broker_at(f"{url}?ssl_ca_certs={certificate}") as app:
            app.send_task("wanted", queue="secure")
            assert shared_client().llen("secure") == 1


def test_a_connection_that_postgresql_ended_is_replaced(database_server, django_db_blocker):
    options = dj_database_url.parse(database_server, conn_max_age=600, conn_health_checks=True)
    connection = ConnectionHandler({"default": options | {"ENGINE": "parkweb.postgresql"}})[
        "default"
    ]

    def backend_of_a_request():
        connection.close_if_unusable_or_obsolete()
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            return cursor.fetchone()[0]

    with (
        django_db_blocker.unblock(),
        closing(connection),
        closing(psycopg2.connect(database_server)) as other,
    ):
        first = backend_of_a_request()
        assert backend_of_a_request() == first
        other.cursor().execute("SELECT pg_terminate_backend(%s, 10000)", [first])
        assert backend_of_a_request() != first
