"""One frame over HTTP: a snapshot, or the first picture of an MJPEG stream."""

import re
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import partial
from http.client import BadStatusLine, HTTPConnection, HTTPException, HTTPResponse

import httpx

from occupancy.fetching.addresses import HTTP_SCHEMES, Credentials, Target, checked_address
from occupancy.fetching.connections import DEADLINE_S, Line
from occupancy.fetching.outcomes import CaptureFailed, Step, refusal
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import MAX_FRAME_BYTES

_MAX_REDIRECTS = 3
_MAX_HEADERS = 10_000
_START, _END = b"\xff\xd8\xff", b"\xff\xd9"
_FILL, _SCAN = 0xFF, 0xDA
# A scheme with the parameters that follow it, whose quoted values may hold commas.
_OFFER = re.compile(
    r'(?:^|,)\s*(Basic\b|Digest\s+(?:[\s,]*[\w-]+=(?:"(?:\\.|[^"\\])*"|[^\s,"]*+))++)', re.I
)
_CHUNK_BYTES = 2**18
_TOO_LARGE = f"the camera sent more than {MAX_FRAME_BYTES >> 20} MB without a whole frame"


def fetch_http_frame(target: Target, deadline_s: float = DEADLINE_S) -> bytes:
    """A new connection each time, so the frame is never one that waited in a buffer."""
    with Line(deadline_s) as line:
        try:
            with closing(_opened(line, target)) as response:
                data = _frame_in(response)
        except CaptureFailed:
            raise
        except (OSError, HTTPException, ValueError) as error:
            if type(error) is BadStatusLine and line.seconds_left:
                raise CaptureFailed(Step.CONNECTION, "this port does not speak HTTP") from None
            raise line.broken() from None
        if not data or not line.seconds_left:
            raise line.broken()
        return data


def _opened(line: Line, target: Target) -> HTTPResponse:
    first = url = target.url()
    for _ in range(_MAX_REDIRECTS + 1):
        # Credentials stay with the host that they were given for, and never drop out of TLS.
        is_trusted = url.host == first.host and url.scheme in (first.scheme, "https")
        credentials = target.credentials if is_trusted else Credentials()
        response = _get(line, url, target.verify_tls)
        if response.status == 401 and credentials:
            response.close()
            response = _get(line, url, target.verify_tls, _answer(url, response, credentials))
        if response.status == 200:
            return response
        response.close()
        if response.status // 100 != 3 or not (location := response.getheader("Location")):
            raise refusal(response.status, bool(credentials))
        try:
            url = url.join(location)
            checked_address(f"{url.scheme}://{url.netloc.decode()}", HTTP_SCHEMES)
        except BadInput, httpx.InvalidURL:
            fault = "the camera redirects to an address that is not allowed"
            raise CaptureFailed(Step.PATH, fault) from None
    raise CaptureFailed(Step.PATH, "the camera keeps redirecting")


def _get(
    line: Line, url: httpx.URL, verify_tls: bool, headers: dict[str, str] | None = None
) -> HTTPResponse:
    """The standard client takes a ready socket, and forgives cameras' sloppy headers."""
    connection = HTTPConnection("", 0)
    connection.auto_open = 0
    with line.connect(url, verify_tls) as connection.sock:
        headers = {"Host": url.netloc.decode(), "Cache-Control": "no-cache", **(headers or {})}
        connection.request(
            "GET", url.raw_path.decode(), headers=headers | {"User-Agent": "Parkweb"}
        )
        response = HTTPResponse(connection.sock, method="GET")
        response.begin()
        return response


def _answer(url: httpx.URL, challenge: HTTPResponse, credentials: Credentials) -> dict[str, str]:
    """The headers that sign in the way the camera asks. Digest wins, as it hides the password."""
    offered = ", ".join(challenge.headers.get_all("WWW-Authenticate", []))
    cookies = [("Set-Cookie", cookie) for cookie in challenge.headers.get_all("Set-Cookie", [])]
    secrets = credentials.username, credentials.password
    for offer in sorted(_OFFER.findall(offered), key=lambda offer: offer[:5].lower() == "basic"):
        request = httpx.Request("GET", url)
        # A camera may offer several digests, of which httpx knows only some.
        with suppress(httpx.HTTPError, KeyError, ValueError, NotImplementedError, StopIteration):
            if offer[:5].lower() == "basic":
                request = next(httpx.BasicAuth(*secrets).auth_flow(request))
            else:
                next(flow := httpx.DigestAuth(*secrets).auth_flow(request))
                headers = [("WWW-Authenticate", offer), *cookies]
                request = flow.send(httpx.Response(401, headers=headers, request=request))
            names = ("Authorization", "Cookie")
            return {name: request.headers[name] for name in names if name in request.headers}
    fault = "the camera asks for a sign-in that is neither Basic nor a known Digest"
    raise CaptureFailed(Step.SIGN_IN, fault)


def _frame_in(response: HTTPResponse) -> bytes:
    kind = response.getheader("Content-Type", "").lower()
    if kind.startswith("multipart/"):
        return first_jpeg(iter(partial(response.read1, _CHUNK_BYTES), b""))
    data = response.read(MAX_FRAME_BYTES + 1)
    if len(data) > MAX_FRAME_BYTES:
        raise CaptureFailed(Step.DECODING, _TOO_LARGE)
    if data.lstrip()[:1] in (b"<", b"{", b"["):
        fault = "the camera sent a page of text and not a picture; check the path and the sign-in"
        raise CaptureFailed(Step.PATH, fault)
    return b"" if response.length else data


def first_jpeg(chunks: Iterable[bytes]) -> bytes:
    """Goes by the JPEG's own markers, since cameras get boundaries and lengths wrong."""
    held = bytearray()
    start, at, in_scan, headers = -1, 0, False, 0
    for chunk in chunks:
        held += chunk
        if len(held) > MAX_FRAME_BYTES:
            raise CaptureFailed(Step.DECODING, _TOO_LARGE)
        if start < 0:
            if (start := held.find(_START, at)) < 0:
                at = max(len(held) - len(_START), 0)
                continue
            at = start + 2
        # Headers are stepped over by their lengths, since a thumbnail in one has an end of its own.
        while not in_scan and at + 4 <= len(held):
            if (headers := headers + 1) > _MAX_HEADERS:
                raise CaptureFailed(Step.DECODING, "the camera sends headers and no picture")
            in_scan = held[at] != _FILL or held[at + 1] == _SCAN
            at += 1 if held[at + 1] == _FILL else 2 + int.from_bytes(held[at + 2 : at + 4])
        if in_scan:
            if (end := held.find(_END, at)) >= 0:
                return bytes(held[start : end + len(_END)])
            at = max(at, len(held) - 1)
    return b""
