"""Guarded connections that end at a deadline, whatever the camera or a library is doing."""

import os
import socket
import ssl
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Self

import httpx

from occupancy.fetching.addresses import port_of, resolve
from occupancy.fetching.outcomes import CaptureFailed, Step

DEADLINE_S = 15.0
"""Long enough for a stream's next keyframe, and well within the scheduler's lease."""
_CONNECT_S = 5.0


class Line:
    """A timeout restarts with every byte that trickles in, so this shuts the sockets instead."""

    def __init__(self, deadline_s: float) -> None:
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
        connected = self._connected(resolve(url), port_of(url))
        # A copy, since TLS takes the original over.
        self._sockets.append(connected.dup())
        connected.settimeout(self.seconds_left + 0.01)
        if url.scheme in ("http", "rtsp"):
            return connected
        try:
            return _tls(verify_tls).wrap_socket(connected, server_hostname=url.raw_host.decode())
        except ssl.SSLCertVerificationError:
            fault = "the camera's certificate is not trusted; if it made its own, stop checking it"
        except OSError:
            fault = "the camera did not agree to TLS on this port"
        raise CaptureFailed(Step.CONNECTION, fault)

    def broken(self, step: Step = Step.CONNECTION) -> CaptureFailed:
        if not self.seconds_left:
            return CaptureFailed(step, f"no frame came within {self._deadline_s:g} seconds")
        return CaptureFailed(step, "the camera hung up before it sent a whole frame")

    def _connected(self, ips: list[str], port: int) -> socket.socket:
        fault = "the camera does not answer"
        for ip in ips:
            try:
                return socket.create_connection(
                    (ip, port), min(_CONNECT_S, self.seconds_left + 0.01)
                )
            except OSError as error:
                if error.errno:
                    fault = f"the camera cannot be reached ({os.strerror(error.errno).lower()})"
        raise CaptureFailed(Step.CONNECTION, fault)


@cache
def _tls(verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
