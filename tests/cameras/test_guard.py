"""The resolver is a mock, and nothing here connects to an address that the guard refuses."""

from urllib.parse import quote

import pytest

from occupancy.fetching.addresses import Target, checked_address, is_allowed_ip, resolve
from occupancy.fetching.http_frames import fetch_http_frame
from occupancy.fetching.outcomes import CaptureFailed
from occupancy.fetching.rtsp_frames import fetch_rtsp_frame
from occupancy.vision.errors import BadInput
from tests.support import lot

LINK_LOCAL = "169.254.7.7"
REFUSED = [LINK_LOCAL, "fe80::7", f"::ffff:{LINK_LOCAL}", f"64:ff9b::{LINK_LOCAL}", "224.0.0.7"]


def test_private_networks_are_allowed_and_special_ones_are_not():
    assert all(map(is_allowed_ip, ["10.0.0.7", "172.16.0.7", "192.168.1.7", "fd12::7", "::1"]))
    assert not any(map(is_allowed_ip, [*REFUSED, "0.0.0.0", "::", "255.255.255.255"]))


@pytest.mark.parametrize("ip", REFUSED)
def test_a_name_is_refused_if_any_of_its_addresses_is(names, ip):
    names["camera.test"] = ["192.168.1.7", ip]
    with pytest.raises(CaptureFailed, match="not allowed"):
        resolve(Target("http://camera.test/").url())


@pytest.mark.parametrize(
    ("fetch", "scheme"), [(fetch_http_frame, "http"), (fetch_rtsp_frame, "rtsp")]
)
def test_every_source_passes_the_guard(names, fetch, scheme):
    names["camera.test"] = [LINK_LOCAL]
    with pytest.raises(CaptureFailed, match="not allowed"):
        fetch(Target(f"{scheme}://camera.test/"))


def test_the_address_that_was_checked_is_the_one_connected_to(web, names):
    names["camera.test"] = iter([["127.0.0.1"], [LINK_LOCAL]]).__next__
    assert fetch_http_frame(Target(f"http://camera.test:{web.server_port}/snapshot")) == lot.frame()


@pytest.mark.parametrize("to", ["http://near.test/", "file:///frame.jpg", "ftp://camera.test/"])
def test_a_redirect_passes_the_guard_too(web, names, to):
    names["near.test"] = [LINK_LOCAL]
    with pytest.raises(CaptureFailed, match="not allowed"):
        fetch_http_frame(Target(f"{web.url}/redirect?to={quote(to)}"))


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("file:///frame.jpg", "must start with"),
        ("camera.test/frame.jpg", "must start with"),
        (f"http://{LINK_LOCAL}/", "not allowed"),
        ("http://[fe80::7]/", "not allowed"),
        ("http://admin:secret@camera.test/", "own fields"),
        ("http://admin:se#cr/et@camera.test/", "own fields"),
        ("http://camera.test/snap?user=admin&password=secret", "{password}"),
        ("http://camera.test:99999/", "valid host and port"),
        ("http://camera.test:secret/", "valid host and port"),
        ("http:///frame.jpg", "valid host and port"),
        ("http://camera.test/a b\r\nHeader: secret", "valid host and port"),
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(address, cause):
    with pytest.raises(BadInput) as raised:
        checked_address(address, ("http",))
    assert cause in str(raised.value)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "address",
    ["http://[fd12::7]:81/a", "HTTP://Cam_1.lan", "http://10.0.0.7:81/a@b?password={password}"],
)
def test_odd_but_good_addresses_are_accepted(address):
    assert checked_address(address, ("http",)) == address
