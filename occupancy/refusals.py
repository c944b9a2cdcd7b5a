"""The API's error, for ASGI middleware that answers before Django does."""

import orjson

Headers = list[tuple[bytes, bytes]]


def refusal(status: int, code: str, detail: str) -> tuple[int, Headers, bytes]:
    body = orjson.dumps({"detail": detail, "code": code})
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    return status, headers, body
