import pytest

from occupancy.public import tallies
from tests.access.probes_of_requests import send  # noqa: F401
from tests.access.world import World
from tests.cameras.conftest import names  # noqa: F401  Nothing connects beyond loopback.
from tests.desk.conftest import quick_hashing  # noqa: F401
from tests.support.platform import Installed
from tests.support.site import running_site


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("access"), "embedded") as running:
        yield running


@pytest.fixture
def world(installed, settings, tmp_path):
    tallies.forget()
    settings.SMTP_HOST = "mail.test"  # Emails are queued, and no worker sends them.
    return World(installed, Installed("other"), tmp_path / "frames")
