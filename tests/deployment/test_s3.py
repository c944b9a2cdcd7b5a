import io
import random
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages
from django.core.files.uploadedfile import SimpleUploadedFile

from occupancy.cameras import source_of
from occupancy.editor.arranging import set_underlay
from occupancy.storage import read_file
from occupancy.vision.errors import BadInput
from parkweb import startup
from parkweb.s3 import Bucket
from tests.cameras.test_video import SECONDS, video
from tests.support import lot


@pytest.fixture
def bucket(s3, settings, request):
    """Puts this process's files on S3."""
    name = f"bucket{abs(hash(request.node.name))}"
    environment = s3.new_bucket(name)
    options = {
        "bucket_name": name,
        "endpoint_url": s3.endpoint,
        "region_name": "us-east-1",
        "access_key": environment["PARKWEB_S3_ACCESS_KEY"],
        "secret_key": environment["PARKWEB_S3_SECRET_KEY"],
    }
    settings.S3_BUCKET = name
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "parkweb.s3.Bucket", "OPTIONS": options},
        "ranged": {"BACKEND": "parkweb.s3.RangedBucket", "OPTIONS": options},
    }
    return options


def test_a_bucket_never_overwrites_and_fails_as_a_folder_does(bucket):
    keys = [default_storage.save("a/b.jpg", ContentFile(data)) for data in (b"first", b"")]
    assert [read_file(key) for key in keys] == [b"first", b""]
    for storage in (default_storage, storages["ranged"]):
        with pytest.raises(FileNotFoundError):
            storage.open("a/missing")
    with pytest.raises(OSError, match="PutObject"):
        Bucket(**bucket | {"secret_key": "mistyped"})._save("a/c", ContentFile(b"c"))


def test_start_up_names_a_bucket_that_refuses(bucket, settings):
    mistyped = {"BACKEND": "parkweb.s3.Bucket", "OPTIONS": bucket | {"secret_key": "mistyped"}}
    settings.STORAGES = settings.STORAGES | {"default": mistyped}
    with pytest.raises(
        BadInput, match=f"cannot keep files in the bucket {settings.S3_BUCKET}.*403"
    ):
        startup.join("web")


def test_a_little_of_a_large_file_is_fetched_by_range(bucket):
    data = random.Random(0).randbytes(12 * 2**20)
    key, fetched = default_storage.save("large", ContentFile(data)), []
    storages["ranged"].connection.meta.client.meta.events.register(
        "after-call.s3.GetObject", lambda parsed, **_: fetched.append(parsed["ContentLength"])
    )
    with storages["ranged"].open(key) as file:
        file.seek(-10, io.SEEK_END)
        assert file.read(100) == data[-10:]
        file.seek(5_000_000)
        assert file.read(1_500_000) == data[5_000_000:6_500_000]
    assert sum(fetched) < 3 * 2**20


def test_videos_plans_and_frames_are_kept_on_s3_and_go_with_their_lot(
    installed, bucket, s3, client_of, settings, django_capture_on_commit_callbacks
):
    site_admin, level = client_of("site_admin"), installed.lot.first_level()
    camera = installed.add_camera("Recording", source="video")
    upload = {"file": SimpleUploadedFile("lot.mp4", video())}
    assert site_admin.post(f"{installed.api}/cameras/{camera.pk}/video/", upload).json()[
        "has_video"
    ]
    camera.refresh_from_db()
    captured = source_of(camera).capture(camera, camera.configured_at + timedelta(seconds=1.3))
    installed.show(captured.data, camera=camera)
    assert installed.states() == lot.states(SECONDS[1])
    set_underlay(level, lot.frame())
    assert site_admin.get(f"{installed.api}/levels/{level.pk}/underlay/").status_code == 200
    kinds = {key.split("/")[2] for key in s3.keys(settings.S3_BUCKET)}
    assert kinds >= {"videos", "plans", "frames"}
    assert not settings.MEDIA_ROOT.exists()
    with django_capture_on_commit_callbacks(execute=True):
        assert site_admin.delete(f"{installed.api}/").status_code == 204
    assert s3.keys(settings.S3_BUCKET) == []
