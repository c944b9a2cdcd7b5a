import re
import secrets
import sys
from importlib import import_module
from unittest import mock

import pytest

import parkweb
from occupancy.vision.errors import BadInput
from tests.support.processes import CHECKOUT, run_command

PRODUCTION = {"DATABASE_URL": "postgres://u@127.0.0.1:1/db", "REDIS_URL": "redis://127.0.0.1:1"}
BUCKET = {"PARKWEB_S3_BUCKET": "b", "PARKWEB_S3_ACCESS_KEY": "a", "PARKWEB_S3_SECRET_KEY": "s"}


@pytest.fixture
def settings_under(monkeypatch):
    def load(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(parkweb, "settings", parkweb.settings)
        with mock.patch.dict(sys.modules):
            for name in [name for name in sys.modules if name.startswith("parkweb.settings")]:
                del sys.modules[name]
            return import_module("parkweb.settings")

    return load


def test_the_table_has_every_variable_that_is_read_and_no_other():
    code = "\n".join(
        path.read_text()
        for package in ("parkweb", "occupancy", "training")
        for path in (CHECKOUT / package).rglob("*.py")
    )
    reading = r'(?:environ\.get\(|environ\[|getenv\(|environment\.\w+\()\s*"([A-Z_0-9]+)"'
    read = {*re.findall(reading, code), *re.findall(r"\bPARKWEB_\w+", code)}
    table = (CHECKOUT / "docs/operations.md").read_text().split("## Environment")[1].split("## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    not_settings = {"DJANGO_SETTINGS_MODULE", "PYTHONPATH", "ORT_DISABLE_TELEMETRY"}
    uvicorns = {"FORWARDED_ALLOW_IPS"}
    assert set(re.findall(r"`(\w+)`", first_cells)) == read - not_settings | uvicorns


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"PARKWEB_URL": "parking.example.org"}, "PARKWEB_URL must be an address"),
        ({"PARKWEB_URL": "https://example.org:port"}, "PARKWEB_URL must be an address"),
        ({"PARKWEB_S3_BUCKET": "files"}, "PARKWEB_S3_ACCESS_KEY is not"),
        (BUCKET | {"PARKWEB_S3_ENDPOINT": "127.0.0.1:9000"}, "PARKWEB_S3_ENDPOINT must be"),
        (PRODUCTION | {"DATABASE_URL": "mysql://u:hunter2@127.0.0.1/db"}, "must look like"),
        (PRODUCTION | {"DATABASE_URL": "postgres://u:hunter2/x@127.0.0.1/db"}, "percent-encoded"),
    ],
)
def test_a_wrong_setting_is_named_without_its_password(settings_under, environment, cause):
    with pytest.raises(BadInput, match=cause) as error:
        settings_under(**environment)
    assert "hunter2" not in str(error.value)


def test_the_database_address_can_override_a_timeout(settings_under):
    url = f"{PRODUCTION['DATABASE_URL']}?connect_timeout=9"
    options = settings_under(**PRODUCTION | {"DATABASE_URL": url}).DATABASES["default"]["OPTIONS"]
    assert (options["connect_timeout"], options["keepalives_idle"]) == (9, 15)


def test_the_deployment_check_is_clean_behind_a_tls_proxy():
    result = run_command(
        *("check", "--deploy", "--fail-level", "WARNING"),
        PARKWEB_URL="https://parking.example.org",
        PARKWEB_SECRET_KEY=secrets.token_hex(32),
    )
    assert result.returncode == 0, result.stderr
