import io
import logging
import re
import socket
import traceback

import av
import cv2
import pytest

from occupancy.fetching.addresses import Credentials, Target
from occupancy.fetching.outcomes import CaptureFailed
from occupancy.fetching.rtsp_frames import fetch_rtsp_frame, first_whole_keyframe
from occupancy.fetching.videos import DECODER_OPTIONS
from occupancy.vision.frames import decode_frame
from tests.support import lot
from tests.support.cameras import CREDENTIALS, encoded, encoder, rtsp_camera, scripted_port
from tests.support.processes import eventually

RIGHT = Credentials(**CREDENTIALS)


@pytest.fixture(scope="module")
def camera(tmp_path_factory, certificate):
    """It offers TCP alone, and sends a new reader what lies between keyframes too."""
    with rtsp_camera(tmp_path_factory.mktemp("rtsp"), certificate=certificate) as running:
        yield running


def shows(jpeg, expected):
    """Whether no car differs. A smeared frame would not pass."""
    return cv2.blur(cv2.absdiff(decode_frame(jpeg), decode_frame(expected)), (25, 25)).max() < 15


def failure(url, credentials=RIGHT, deadline_s=15):
    with pytest.raises(CaptureFailed) as raised:
        fetch_rtsp_frame(Target(url, credentials), deadline_s)
    return f"{raised.value.step}: {raised.value}"


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_each_capture_is_a_whole_and_new_frame(camera, codec):
    with camera.publishing(codec, codec) as url:
        for occupied in (lot.SOME, ("B1",), ("A2", "B3")):
            camera.frame = lot.frame(occupied)
            first, second = (fetch_rtsp_frame(Target(url, RIGHT)) for _ in range(2))
            assert shows(second, camera.frame)
            assert decode_frame(first).shape == (lot.HEIGHT, lot.WIDTH, 3)


def test_a_session_that_begins_within_a_keyframe_waits_for_the_next():
    stream = encoder(av.open(io.BytesIO(), "w", "h264"), "libx264", 5, 3)
    stream.codec_context.options["x264-params"] = "slices=4"
    frames = [lot.frame()] * 3 + [lot.frame(("B1",))]
    first, *later = (p for number, jpeg in enumerate(frames) for p in encoded(stream, jpeg, number))
    head, _, *slices = re.split(rb"(?=\x00\x00\x01\x65)", bytes(first))
    partial = av.Packet(head + b"".join(slices))
    partial.is_keyframe = True
    assert slices
    decoder = av.CodecContext.create("h264", "r")
    decoder.options = dict(DECODER_OPTIONS)
    assert shows(first_whole_keyframe(decoder, [partial, *later]), frames[-1])


def test_a_camera_that_takes_only_basic_is_read_too(tmp_path):
    with rtsp_camera(tmp_path, "basic") as basic, basic.publishing() as url:
        assert shows(fetch_rtsp_frame(Target(url, RIGHT)), basic.frame)


def test_rtsps_checks_the_certificate_unless_told_not_to(camera):
    with camera.publishing("secure"):
        url = f"{camera.tls_url}/secure"
        assert "certificate is not trusted" in failure(url)
        assert shows(fetch_rtsp_frame(Target(url, RIGHT, verify_tls=False)), camera.frame)


def test_a_failure_names_its_step(camera, web):
    assert failure(f"{camera.url}/lot", Credentials()).startswith("sign-in: the camera needs")
    assert failure(f"{camera.url}/elsewhere").startswith("path: ")
    assert failure(web.url.replace("http", "rtsp")) == "connection: this port does not speak RTSP"


def test_a_wrong_password_is_in_no_error_or_log(camera, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    target = Target(f"{camera.url}/lot", Credentials("watcher", "hunter2"))
    with pytest.raises(CaptureFailed, match="refused the user name or password") as raised:
        fetch_rtsp_frame(target)
    told = [*traceback.format_exception(raised.value), caplog.text, *capfd.readouterr(), target]
    assert "hunter2" not in repr(told)
    assert raised.value.__context__ is None


@pytest.mark.parametrize(
    ("digests", "expected"), [(["MD5", "SHA-256"], "refused"), (["SHA-256"], "allow MD5")]
)
def test_md5_is_answered_among_other_digests_and_asked_for_otherwise(digests, expected):
    offers = "".join(
        f'WWW-Authenticate: Digest realm="a", nonce="b", algorithm={d}\r\n' for d in digests
    )
    requests = []

    def challenge(connection):
        while request := connection.recv(9999).decode():
            requests.append(request)
            number = re.search(r"CSeq: \d+", request)[0]
            connection.sendall(f"RTSP/1.0 401 No\r\n{number}\r\n{offers}\r\n".encode())

    with scripted_port(challenge) as port:
        assert expected in failure(f"rtsp://127.0.0.1:{port}/")
    assert ("Authorization: Digest" in requests[-1]) == ("MD5" in digests)


def test_a_password_that_ffmpeg_would_cut_is_not_called_wrong(camera):
    assert "too long for RTSP" in failure(f"{camera.url}/lot", Credentials("watcher", "#" * 40))


def never_answer(connection):
    while connection.recv(999):
        pass


def trickle(connection):
    connection.settimeout(0.05)
    connection.sendall(b"RTSP/1.0 200 OK\r\n")
    for _ in range(1000):
        try:
            connection.recv(999)
        except TimeoutError:
            connection.sendall(b"X-Slow: yes\r\n")


@pytest.mark.parametrize("script", [never_answer, trickle])
def test_the_deadline_really_ends_an_open_that_hangs(script):
    ended = []

    def watched(connection):
        try:
            script(connection)
        finally:
            ended.append(True)

    with scripted_port(watched) as port:
        assert "no frame came within" in failure(f"rtsp://127.0.0.1:{port}/", deadline_s=0.5)
        eventually(lambda: ended)


def test_a_redirect_is_not_followed_behind_the_guards_back():
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        location = f"Location: rtsp://127.0.0.1:{elsewhere.getsockname()[1]}/"
        answer = f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\n{location}\r\n\r\n".encode()
        with scripted_port(lambda c: (c.recv(999), c.sendall(answer))) as port:
            assert "redirects" in failure(f"rtsp://127.0.0.1:{port}/")
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
