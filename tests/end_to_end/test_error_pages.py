import pytest
from django.test import Client

from occupancy import pages


def test_an_unknown_host_name_is_told_which_setting_allows_it(client):
    response = client.get("/", headers={"Host": "parking.example"})
    assert response.status_code == 400
    assert "PARKWEB_ALLOWED_HOSTS" in response.text


@pytest.mark.django_db
def test_a_crash_gives_a_page_that_keeps_its_cause_to_the_log(monkeypatch):
    monkeypatch.setattr(pages, "first_admin_path", lambda: 1 / 0)
    response = Client(raise_request_exception=False).get("/accounts/login/")
    assert response.status_code == 500
    assert "could not show this page" in response.text
    assert "division" not in response.text
