import asyncio

import pytest

from parkweb import frame_door
from parkweb.frame_door import FrameDoor

CHUNK = {"type": "http.request", "body": bytes(1000), "more_body": True}


async def status_of(door, *messages):
    """Sends the messages as a frame's body, and then nothing more."""
    inbox, sent = asyncio.Queue(), asyncio.Queue()
    for message in messages:
        inbox.put_nowait(message)
    headers = [(b"content-length", b"1000"), (b"host", b"localhost")]
    scope = {"method": "POST", "path": "/api/v1/frames/", "headers": headers}
    await door(scope | {"query_string": b"", "http_version": "1.1"}, inbox.get, sent.put)
    return None if sent.empty() else sent.get_nowait()["status"]


@pytest.fixture
def door(transactional_db):
    return FrameDoor(None)


def test_stalled_uploads_hold_up_no_other_and_are_ended(door, monkeypatch):
    monkeypatch.setattr(frame_door, "UPLOAD_S", 3)

    async def upload():
        stalled = [asyncio.create_task(status_of(door, CHUNK)) for _ in range(50)]
        whole = await status_of(door, CHUNK | {"more_body": False})
        return whole, set(await asyncio.gather(*stalled))

    assert asyncio.run(upload()) == (401, {408})


def test_what_is_held_is_bounded_and_given_back(door, monkeypatch):
    monkeypatch.setattr(frame_door, "MAX_HELD_BYTES", 2500)
    assert asyncio.run(status_of(door, CHUNK, CHUNK, CHUNK)) == 503
    assert asyncio.run(status_of(door, CHUNK, CHUNK, {"type": "http.disconnect"})) is None
    assert asyncio.run(status_of(door, CHUNK | {"more_body": False})) == 401


def test_a_frame_that_has_waited_too_long_for_a_thread_is_turned_away(door, monkeypatch):
    monkeypatch.setattr(frame_door, "WAIT_S", -1)
    assert asyncio.run(status_of(door, CHUNK | {"more_body": False})) == 503
