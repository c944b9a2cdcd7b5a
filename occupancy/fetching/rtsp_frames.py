"""The next keyframe of an RTSP stream.

FFmpeg would look names up, follow redirects and outwait its own timeouts. So it talks only to a
tunnel on loopback, whose other end is a guarded connection that can be shut.
"""

import re
import socket
import ssl
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from selectors import EVENT_READ, DefaultSelector
from urllib.parse import quote

import av

from occupancy.fetching.addresses import Credentials, Target
from occupancy.fetching.connections import DEADLINE_S, Line
from occupancy.fetching.outcomes import CaptureFailed, Step, refusal
from occupancy.fetching.videos import DECODER_OPTIONS, jpeg_of, picture_stream

_OPTIONS = {
    # UDP loses packets, which smears frames.
    "rtsp_transport": "tcp",
    "protocol_whitelist": "tcp",
    "allowed_media_types": "video",
    "probesize": "32",
    "analyzeduration": "0",
    "fpsprobesize": "0",
    **DECODER_OPTIONS,
}
_MAX_BYTES = 64 * 2**20
_CHUNK_BYTES = 2**16
_REDIRECT = re.compile(rb"(?<!-)location:", re.I)
_STATUS = re.compile(rb"RTSP/1\.0 (\d{3})")
_SHA_DIGEST = re.compile(rb'www-authenticate:.*algorithm="?sha', re.I)
# FFmpeg cuts what is longer, without a word.
_MAX_USER_CHARACTERS = 127


class _Tunnel:
    def __init__(self, camera: socket.socket) -> None:
        self.camera, self.listener = camera, socket.create_server(("127.0.0.1", 0))
        self.status: int | None = None
        """Of the camera's latest answer."""
        self.failure: CaptureFailed | None = None
        self.is_playing = self.wants_sha = False
        self._tail, self._received = b"", 0

    def carry(self, line: Line) -> None:
        """Until either side hangs up."""
        with suppress(OSError), self.listener, DefaultSelector() as ready:
            self.listener.settimeout(line.seconds_left + 0.01)
            with self.listener.accept()[0] as player:
                self.listener.close()
                player.settimeout(line.seconds_left + 0.01)
                ready.register(self.camera, EVENT_READ)
                ready.register(player, EVENT_READ)
                while line.seconds_left:
                    for key, _ in ready.select(line.seconds_left):
                        if not self._pass_on(player, is_answer=key.fileobj is self.camera):
                            return

    def _pass_on(self, player: socket.socket, is_answer: bool) -> bool:
        if not is_answer:
            self.camera.sendall(data := player.recv(_CHUNK_BYTES))
            return bool(data)
        # TLS also wakes the selector for records that hold no data.
        timeout = self.camera.gettimeout()
        self.camera.setblocking(False)
        try:
            data = self.camera.recv(_CHUNK_BYTES)
        except ssl.SSLWantReadError:
            return True
        finally:
            self.camera.settimeout(timeout)
        self._inspect(data)
        if not self.failure:
            player.sendall(self._without_sha(data) if data.startswith(b"RTSP/1.0 401") else data)
        return bool(data) and not self.failure

    def _without_sha(self, challenge: bytes) -> bytes:
        """FFmpeg knows only MD5, and gives up unless that is the last digest on offer."""
        kept = b"".join(line for line in challenge.splitlines(True) if not _SHA_DIGEST.match(line))
        self.wants_sha = kept != challenge and b"www-authenticate:" not in kept.lower()
        return kept

    def _inspect(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > _MAX_BYTES:
            fault = f"the camera sent {_MAX_BYTES >> 20} MB without a whole keyframe"
            self.failure = CaptureFailed(Step.DECODING, fault)
        if self.is_playing:
            return
        # FFmpeg ignores carriage returns wherever they are.
        text = self._tail + data.replace(b"\r", b"")
        self.status = int(found[-1]) if (found := _STATUS.findall(text)) else self.status
        if _REDIRECT.search(text, max(len(self._tail) - len("location"), 0)):
            fault = "the camera redirects to another address; give that one instead"
            self.failure = CaptureFailed(Step.PATH, fault)
        self._tail = text[-16:]


@contextmanager
def _tunnel_to(line: Line, target: Target) -> Iterator[_Tunnel]:
    with line.connect(target.url(), target.verify_tls) as camera:
        tunnel = _Tunnel(camera)
        carrier = threading.Thread(target=tunnel.carry, args=(line,), daemon=True)
        carrier.start()
        try:
            yield tunnel
        finally:
            carrier.join(line.seconds_left + 1)


def fetch_rtsp_frame(target: Target, deadline_s: float = DEADLINE_S) -> bytes:
    """A new session each time, so the frame is never one that waited in a buffer."""
    if len(_user_info(target.credentials)) > _MAX_USER_CHARACTERS:
        fault = "the user name and password are too long for RTSP; choose a shorter password"
        raise CaptureFailed(Step.SIGN_IN, fault)
    with Line(deadline_s) as line, _tunnel_to(line, target) as tunnel:
        # PyAV's errors quote the address with its password, so none may get out.
        with suppress(av.FFmpegError, UnicodeError):
            if jpeg := _play(target, tunnel):
                return jpeg
        if tunnel.failure:
            raise tunnel.failure
        if tunnel.wants_sha:
            fault = "the camera takes only SHA digests; allow MD5 in its RTSP settings"
            raise CaptureFailed(Step.SIGN_IN, fault)
        if tunnel.status is None and line.seconds_left:
            raise CaptureFailed(Step.CONNECTION, "this port does not speak RTSP")
        if tunnel.status and tunnel.status >= 300:
            raise refusal(tunnel.status, bool(target.credentials))
        raise line.broken(Step.DECODING if tunnel.status else Step.CONNECTION)


def _user_info(credentials: Credentials) -> str:
    return ":".join(quote(part, safe="!$&'()*,;=") for part in astuple(credentials))


def _play(target: Target, tunnel: _Tunnel) -> bytes | None:
    user = f"{_user_info(target.credentials)}@" if target.credentials else ""
    host, path = f"127.0.0.1:{tunnel.listener.getsockname()[1]}", target.url().raw_path.decode()
    address = f"rtsp://{user}{host}{path}"
    with av.open(address, format="rtsp", options=_OPTIONS) as container:
        tunnel.is_playing = True
        stream = picture_stream(container)
        return first_whole_keyframe(stream.codec_context, container.demux(stream))


def first_whole_keyframe(
    decoder: av.VideoCodecContext, packets: Iterable[av.Packet[av.VideoStream]]
) -> bytes | None:
    """Any other frame depends on what was sent before the session began, and would be smeared."""
    for packet in packets:
        if not packet.is_keyframe or packet.is_corrupt:
            continue
        with suppress(av.InvalidDataError):
            # Flushing gets the frame out without waiting for those that follow it.
            for frame in (*decoder.decode(packet), *decoder.decode(None)):
                if not frame.is_corrupt:
                    return jpeg_of(frame, decoder)
        decoder.flush_buffers()
    return None
