import pytest

from tests.support.browser import chromium_page
from tests.support.processes import LIGHT_TRAINING
from tests.support.site import running_site


@pytest.fixture(scope="module", params=["embedded", "production"])
def site(request, tmp_path_factory):
    with running_site(
        tmp_path_factory.mktemp(request.param), request.param, **LIGHT_TRAINING
    ) as running:
        yield running


@pytest.fixture
def embedded_site(tmp_path):
    with running_site(tmp_path, "embedded", **LIGHT_TRAINING) as running:
        yield running


@pytest.fixture
def page():
    with chromium_page() as opened:
        yield opened
