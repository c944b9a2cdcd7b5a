import pytest

from tests.support.browser import chromium_page
from tests.support.site import running_site


@pytest.fixture(scope="module", params=["embedded", "production"])
def site(request, tmp_path_factory):
    with running_site(tmp_path_factory.mktemp(request.param), request.param) as running:
        yield running


@pytest.fixture
def embedded_site(tmp_path):
    with running_site(tmp_path, "embedded") as running:
        yield running


@pytest.fixture
def page():
    with chromium_page() as opened:
        yield opened
