"""Guarded connections that end at a deadline, whatever the peer or a library is doing."""

import os
import socket
import ssl
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Self

import httpx

from occupancy.fetching.addresses import CAMERA, Peer, port_of, resolve
from occupancy.fetching.outcomes import CaptureFailed, Step

DEADLINE_S = 15.0
"""Long enough for a stream's next keyframe, and well within the scheduler's lease."""
_CONNECT_S = 5.0


class Line:
    """A timeout restarts with every byte that trickles in, so this shuts the sockets instead."""

    def __init__(self, deadline_s: float, peer: Peer = CAMERA) -> None:
        self._peer = peer
        self._deadline_s, self._ends = deadline_s, time.monotonic() + deadline_s
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(deadline_s, self.hang_up)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._timer.cancel()
        self.hang_up()
        self._timer.join()
        for held in self._sockets:
            held.close()

    def hang_up(self) -> None:
        for held in list(self._sockets):
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)

    @property
    def seconds_left(self) -> float:
        return max(self._ends - time.monotonic(), 0)

    def connect(self, url: httpx.URL, verify_tls: bool) -> socket.socket:
        connected = self._connected(self._resolved(url), port_of(url))
        # A copy, since TLS takes the original over.
        self._sockets.append(connected.dup())
        connected.settimeout(self.seconds_left + 0.01)
        if url.scheme in ("http", "rtsp", "smtp"):
            return connected
        try:
            return tls_context(verify_tls).wrap_socket(
                connected, server_hostname=url.raw_host.decode()
            )
        except ssl.SSLCertVerificationError:
            fault = f"{self._peer.name}'s certificate is not trusted{self._peer.certificate_advice}"
        except OSError:
            fault = f"{self._peer.name} did not agree to TLS on this port"
        raise CaptureFailed(Step.CONNECTION, fault)

    def broken(self, step: Step = Step.CONNECTION) -> CaptureFailed:
        if not self.seconds_left:
            return CaptureFailed(step, f"no frame came within {self._deadline_s:g} seconds")
        return CaptureFailed(step, "the camera hung up before it sent a whole frame")

    def _resolved(self, url: httpx.URL) -> list[str]:
        """The system's resolver takes no timeout, so a slow one is left behind in its thread."""
        ips = Future[list[str]]()

        def look_up() -> None:
            try:
                ips.set_result(resolve(url, self._peer))
            except Exception as error:
                ips.set_exception(error)

        threading.Thread(target=look_up, daemon=True).start()
        try:
            return ips.result(self.seconds_left + 0.01)
        except TimeoutError:
            fault = f"{self._peer.name}'s host name was not found in time"
            raise CaptureFailed(Step.NAME, fault) from None

    def _connected(self, ips: list[str], port: int) -> socket.socket:
        fault = f"{self._peer.name} does not answer"
        for ip in ips:
            try:
                return socket.create_connection(
                    (ip, port), min(_CONNECT_S, self.seconds_left + 0.01)
                )
            except OSError as error:
                if error.errno:
                    cause = os.strerror(error.errno).lower()
                    fault = f"{self._peer.name} cannot be reached ({cause})"
        raise CaptureFailed(Step.CONNECTION, fault)


@cache
def tls_context(verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
