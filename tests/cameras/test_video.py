import io
from fractions import Fraction

import av
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from occupancy.cameras import source_of
from occupancy.fetching.videos import frame_of_video
from occupancy.vision.frames import decode_frame
from tests.cameras.test_rtsp import shows
from tests.support import lot
from tests.support.cameras import encoded, encoder

SECONDS = [lot.SOME, ("B1",), ("A2", "B3")]


def video(kind="mp4", codec="libx264"):
    file = io.BytesIO()
    with av.open(file, "w", kind) as container:
        stream = encoder(container, codec, 4, 5)
        for number in range(4 * len(SECONDS)):
            container.mux(encoded(stream, lot.frame(SECONDS[number // 4]), number))
        container.mux(stream.encode(None))
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "codec"),
    [("mp4", "libx264"), ("matroska", "libx265"), ("avi", "libx264"), ("mpegts", "libx264")],
)
def test_a_video_plays_in_a_loop(kind, codec):
    data = video(kind, codec)
    for at_s in (0, 1.3, 2.3, 2.95, 4.5):
        assert shows(frame_of_video(io.BytesIO(data), at_s), lot.frame(SECONDS[int(at_s % 3)]))


@pytest.mark.parametrize(
    ("degrees", "is_mirrored", "pixel_shape"),
    [(0, False, 2), (90, False, 1), (-90, False, 2), (180, False, 1), (0, True, 1), (90, True, 1)],
)
def test_a_frame_comes_out_as_a_player_shows_it(degrees, is_mirrored, pixel_shape):
    stored, file = np.zeros((32, 64, 3), np.uint8), io.BytesIO()
    stored[:16, :16] = (30, 30, 220)
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", 5, width=64, height=32)
        stream.set_display_rotation(degrees, hflip=is_mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_shape)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(stored, "bgr24")) + stream.encode())
    expected = np.rot90(stored.repeat(pixel_shape, axis=1), degrees // 90)
    shown = decode_frame(frame_of_video(io.BytesIO(file.getvalue()), 0)).astype(int)
    assert np.abs(shown - expected[:, :: -1 if is_mirrored else 1]).mean() < 4


def test_an_upload_is_played_replaced_and_deleted(
    installed, site_admin, admin, settings, django_capture_on_commit_callbacks
):
    camera = installed.add_camera("Recording", source="video", config={"speed": 0.5})
    url = f"{installed.api}/cameras/{camera.pk}/"

    def upload(data, client=site_admin):
        with django_capture_on_commit_callbacks(execute=True):
            return client.post(f"{url}video/", {"file": SimpleUploadedFile("lot.mp4", data)})

    def stored():
        return list(settings.MEDIA_ROOT.glob("lots/*/videos/*"))

    assert upload(video(), admin).status_code == 403
    assert upload(video()).json()["has_video"]
    upload(video("matroska"))
    playlist = f"ffconcat version 1.0\nfile {stored()[0].name}\n".encode()
    for bad in (b"junk", video()[:3000], lot.frame(), playlist):
        assert "not an MP4" in upload(bad).json()["detail"]
    assert len(stored()) == 1
    camera.refresh_from_db()
    later = camera.configured_at + (installed.at(3) - installed.start)
    installed.show(source_of(camera).capture(camera, later).data, camera=camera)
    assert installed.states() == lot.states(SECONDS[1])
    with django_capture_on_commit_callbacks(execute=True):
        site_admin.delete(url)
    assert not stored()
