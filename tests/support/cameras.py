"""Cameras on loopback: an HTTP one that can also misbehave, and mediamtx for RTSP."""

import base64
import hashlib
import json
import socket
import threading
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

import av

from occupancy.vision.frames import decode_frame
from tests.support import lot
from tests.support.needs import program
from tests.support.processes import CHECKOUT, Process, free_port

USERNAME, PASSWORD = "watcher", "p@ss#w!rd&(1)+;"
CREDENTIALS = {"username": USERNAME, "password": PASSWORD}
_NONCE = "5ccc069c403ebaf9"
_LONGEST_S = 60


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    """The path's first part says how it behaves; `?auth=` asks for a sign-in."""

    def do_GET(self):
        url = urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.server.requests.append((self.path, self.headers.get("Authorization", "")))
        if (scheme := self.query.get("auth")) and not self.is_signed_in(scheme):
            digest = f'Digest realm="cam", nonce="{_NONCE}", qop="auth"'
            offers = {"basic": 'Basic realm="cam"', "digest": digest, "other": "Negotiate"}
            offers["both"] = f'Basic realm="cam", {digest}'
            self.answer(401, {"WWW-Authenticate": offers.get(scheme, "")})
            return
        with suppress(OSError):
            getattr(self, f"serve_{url.path[1:]}", lambda: self.answer(404))()

    def is_signed_in(self, scheme):
        kind, _, rest = self.headers.get("Authorization", "").partition(" ")
        if scheme == "query":
            return self.query.get("password") == PASSWORD
        if scheme == "basic":
            return kind == "Basic" and base64.b64decode(rest).decode() == f"{USERNAME}:{PASSWORD}"
        if kind != "Digest":
            return False
        given = parse_keqv_list(parse_http_list(rest))
        secret, asked = _md5(USERNAME, "cam", PASSWORD), _md5("GET", self.path)
        return given["response"] == _md5(
            secret, _NONCE, given["nc"], given["cnonce"], "auth", asked
        )

    def answer(self, status, headers=None, body=b""):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def repeat(self, data, every_s):
        for _ in range(min(int(_LONGEST_S / every_s), 2000)):
            if self.server.stopping.wait(every_s):
                return
            self.wfile.write(data() if callable(data) else data)

    def serve_snapshot(self):
        self.answer(200, {"Content-Type": "image/jpeg"}, self.server.frame)

    def serve_mjpeg(self):
        self.answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=other"})
        self.repeat(lambda: b"--b\r\nContent-Type: image/jpeg\r\n\r\n" + self.server.frame, 0.05)

    def serve_redirect(self):
        self.answer(302, {"Location": self.query.get("to", "/redirect")})

    def serve_page(self):
        self.answer(200, {"Content-Type": "text/html"}, b"<html>Sign in</html>")

    def serve_short(self):
        self.answer(200, {"Content-Length": len(self.server.frame)}, self.server.frame[:9000])

    def serve_junk(self):
        self.answer(200, {"Content-Type": "image/jpeg"}, b"junk")

    def serve_hanging(self):
        self.server.stopping.wait(_LONGEST_S)

    def serve_slow_headers(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
        self.repeat(b"a", 0.05)

    def serve_slow(self):
        self.answer(200, {"Content-Type": "image/jpeg"})
        self.repeat(b"a", 0.05)

    def serve_endless(self):
        self.answer(200, {"Content-Type": self.query.get("type", "image/jpeg")})
        self.repeat(bytes(2**20), 0.001)

    def log_message(self, *arguments):
        pass


@contextmanager
def http_camera(port=0, tls=None):
    """Set its `frame` to change what it shows."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.frame, server.requests, server.stopping = lot.frame(), [], threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()


@contextmanager
def scripted_port(script):
    """Calls `script` with the first connection, and gives the port."""

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.settimeout(_LONGEST_S)
            script(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(_LONGEST_S)
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


def encoder(container, codec, rate, keyframe_every):
    options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "16", "g": str(keyframe_every)}
    if codec == "libx265":
        options["x265-params"] = "log-level=none:pools=none"
    stream = container.add_stream(codec, rate, options=options)
    context = stream.codec_context
    context.width, context.height, context.pix_fmt = lot.WIDTH, lot.HEIGHT, "yuv420p"
    return stream


def encoded(stream, jpeg, number):
    frame = av.VideoFrame.from_ndarray(decode_frame(jpeg), "bgr24")
    frame.pts, frame.time_base = number, 1 / Fraction(stream.codec_context.framerate)
    return stream.encode(frame)


class RtspCamera:
    """mediamtx, reading from which needs the password."""

    def __init__(self, port, tls_port):
        self.url, self.tls_url = f"rtsp://127.0.0.1:{port}", f"rtsps://127.0.0.1:{tls_port}"
        self.frame = lot.frame()

    @contextmanager
    def publishing(self, path="lot", codec="libx264"):
        """Streams whatever `frame` is, at 5 frames a second with a keyframe every third."""
        stop, address = threading.Event(), f"{self.url}/{path}"
        with av.open(address, "w", "rtsp", {"rtsp_transport": "tcp"}) as container:
            stream = encoder(container, codec, 5, 3)
            container.mux(encoded(stream, self.frame, 0))

            def publish():
                for number in count(1):
                    if stop.wait(0.2):
                        return
                    container.mux(encoded(stream, self.frame, number))

            (thread := threading.Thread(target=publish, daemon=True)).start()
            try:
                yield address
            finally:
                stop.set()
                thread.join()


@contextmanager
def rtsp_camera(folder, auth="digest", certificate=None):
    """`certificate` is the paths of a certificate and its key, which turn RTSPS on."""
    executable = program("mediamtx", also_in=[CHECKOUT / ".venv/mediamtx/bin"])
    port, tls_port = free_port(), free_port()
    config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspsAddress": f"127.0.0.1:{tls_port}",
        "rtspTransports": ["tcp"],
        "rtspAuthMethods": [auth],
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USERNAME, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    if certificate:
        paths = dict(zip(("rtspServerCert", "rtspServerKey"), map(str, certificate), strict=True))
        config |= {"rtspEncryption": "optional", **paths}
    (path := folder / f"mediamtx-{port}.yml").write_text(json.dumps(config))
    with Process([executable, path], path.with_suffix(".log"), cwd=folder) as server:
        server.wait_for(r"\[RTSP\].*(opened|started)")
        yield RtspCamera(port, tls_port)
