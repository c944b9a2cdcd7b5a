import pytest
from django.contrib.auth.models import User
from django.core.cache import caches
from hypothesis import HealthCheck, settings
from rest_framework.test import APIClient

from occupancy.models import Role
from occupancy.vision.model_file import ModelFile
from occupancy.vision.reading import SlotReader
from parkweb.celery import app
from tests.support import migrated
from tests.support.platform import Installed

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_migrations(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    migrated.shared_folder = own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def model():
    return ModelFile.load()


@pytest.fixture(scope="session")
def reader(model):
    return SlotReader(model)


@pytest.fixture
def installed(db, settings, tmp_path):
    """A private lot `main` with one push camera on the test scene."""
    settings.MEDIA_ROOT = tmp_path / "files"
    settings.ALLOWED_HOSTS = ["testserver"]
    for cache in caches.all():
        cache.clear()
    yield Installed("main")
    app.control.purge()


@pytest.fixture
def client_of(installed):
    """Gives an API client for `anonymous`, `outsider`, `site_admin` or a role in the lot."""

    def make(who):
        client = APIClient()
        if who != "anonymous":
            user, _ = User.objects.get_or_create(username=who, is_superuser=who == "site_admin")
            if who in Role.labels:
                installed.lot.memberships.get_or_create(user=user, role=Role[who.upper()])
            client.force_login(user)
        return client

    return make


@pytest.fixture
def admin(client_of):
    return client_of("admin")
