import io
import ssl
from http.client import HTTPMessage
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from occupancy.fetching.addresses import Credentials, Target
from occupancy.fetching.http_frames import _answer, fetch_http_frame, first_jpeg
from occupancy.fetching.outcomes import CaptureFailed
from tests.support import lot
from tests.support.cameras import CREDENTIALS, http_camera, scripted_port
from tests.support.processes import free_port

RIGHT = Credentials(**CREDENTIALS)


def failure(url, credentials=RIGHT, deadline_s=15):
    with pytest.raises(CaptureFailed) as raised:
        fetch_http_frame(Target(url, credentials), deadline_s)
    return f"{raised.value.step}: {raised.value}"


@pytest.mark.parametrize("kind", ["snapshot", "mjpeg"])
@pytest.mark.parametrize("auth", ["", "basic", "digest", "both", "query&password={password}"])
def test_it_signs_in_as_the_camera_asks_with_an_awkward_password(web, kind, auth):
    assert fetch_http_frame(Target(f"{web.url}/{kind}?auth={auth}", RIGHT)) == lot.frame()
    sent = [header.split()[0] for _, header in web.requests if header]
    assert sent == {"basic": ["Basic"], "digest": ["Digest"], "both": ["Digest"]}.get(auth, [])


def test_a_known_digest_is_found_among_other_offers():
    digest = 'Digest realm="a, Basic b", nonce="n", qop="auth,auth-int", algorithm='
    challenge = SimpleNamespace(headers=HTTPMessage())
    for offer in ("Basic", f"{digest}SHA-512-256", f"{digest}MD5", "Negotiate"):
        challenge.headers["WWW-Authenticate"] = offer
    answer = _answer(httpx.URL("http://camera.test/"), challenge, RIGHT)["Authorization"]
    assert 'realm="a, Basic b"' in answer and "algorithm=MD5" in answer


def test_a_stream_gives_its_newest_frame_however_slowly_it_is_read(web):
    target = Target(f"{web.url}/mjpeg")
    fetch_http_frame(target)
    web.frame = lot.frame(("B1",))
    assert fetch_http_frame(target) == web.frame


@pytest.mark.parametrize(
    ("path", "credentials", "expected"),
    [
        ("snapshot?auth=digest", Credentials(), "sign-in: the camera needs"),
        ("snapshot?auth=digest", Credentials("watcher", "wrong"), "sign-in: the camera refused"),
        ("snapshot?auth=basic", Credentials("watcher", "wröng"), "sign-in: the camera refused"),
        ("snapshot?auth=other", RIGHT, "sign-in: the camera asks for"),
        ("elsewhere", RIGHT, "path: the camera has no picture at this path (404)"),
        ("page", RIGHT, "path: the camera sent a page"),
        ("redirect", RIGHT, "path: the camera keeps redirecting"),
        ("short", RIGHT, "connection: the camera hung up"),
        ("endless", RIGHT, "decoding: the camera sent more than 32 MB"),
        ("endless?type=multipart/x-mixed-replace", RIGHT, "decoding: the camera sent more than"),
    ],
)
def test_a_failure_names_its_step(web, path, credentials, expected):
    assert failure(f"{web.url}/{path}", credentials).startswith(expected)


def test_an_unknown_name_a_closed_port_and_another_protocol_are_told_apart():
    assert failure("http://camera.test/").startswith("name: ")
    assert "connection refused" in failure(f"http://127.0.0.1:{free_port()}/")
    with scripted_port(lambda c: (c.recv(999), c.sendall(b"RTSP/1.0 400 Bad\r\n\r\n"))) as port:
        assert failure(f"http://127.0.0.1:{port}/") == "connection: this port does not speak HTTP"


@pytest.mark.parametrize("path", ["hanging", "slow_headers", "slow"])
def test_the_deadline_ends_a_camera_that_hangs_or_trickles(web, path):
    assert "no frame came within 0.4 seconds" in failure(f"{web.url}/{path}", deadline_s=0.4)


def test_a_redirect_is_followed_but_the_password_stays_with_its_host(web, names):
    names["other.test"] = ["127.0.0.1"]
    here = quote("/snapshot?auth=basic")
    assert fetch_http_frame(Target(f"{web.url}/redirect?to={here}", RIGHT)) == lot.frame()
    web.requests.clear()
    assert failure(f"{web.url}/redirect?to=//other.test:{web.server_port}{here}")[:7] == "sign-in"
    assert [header for _, header in web.requests] == ["", ""]


def test_a_cameras_own_certificate_is_refused_until_checking_is_turned_off(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    with http_camera(tls=tls) as camera:
        url = f"{camera.url}/snapshot?auth=digest"
        assert "certificate is not trusted" in failure(url)
        assert fetch_http_frame(Target(url, RIGHT, verify_tls=False)) == lot.frame()


def jpeg_with_thumbnail():
    thumbnail, picture = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (8, 8)).save(thumbnail, "jpeg")
    Image.effect_noise((24, 24), 60).save(picture, "jpeg", comment=thumbnail.getvalue())
    return picture.getvalue()


@given(st.integers(1, 700), st.binary(max_size=30).filter(lambda junk: b"\xff" not in junk))
def test_a_streams_first_picture_is_found_however_it_is_cut_up(size, junk):
    stream = junk + (jpeg := jpeg_with_thumbnail()) + junk + jpeg
    assert first_jpeg(stream[i : i + size] for i in range(0, len(stream), size)) == jpeg
    assert first_jpeg([stream[: len(junk) + len(jpeg) - 1]]) == b""
