import pytest

from parkweb.commands.serve import announcement, host_names


def test_behind_a_tls_proxy_the_first_link_goes_through_it(db, settings):
    settings.SITE_URL, settings.SECURE_SSL_REDIRECT = "https://parking.example.org", True
    assert "https://parking.example.org/accounts/setup/" in announcement("http://127.0.0.1:8")[1]


@pytest.mark.parametrize(
    ("host", "given", "names"),
    [
        ("0.0.0.0", "", ["*"]),
        ("0.0.0.0", "a.test", ["a.test"]),
        ("10.0.0.5", "a.test", ["a.test", "10.0.0.5"]),
        ("fd00::5", "", ["[fd00::5]"]),
    ],
)
def test_the_address_that_is_printed_is_an_allowed_host(monkeypatch, host, given, names):
    monkeypatch.setenv("PARKWEB_ALLOWED_HOSTS", given)
    assert host_names(host) == names
