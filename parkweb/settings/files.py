"""Where frames, models, videos and pictures are kept: in the data folder, or in an S3 bucket."""

import os
from typing import Any

from occupancy.extras import require_extra
from parkweb import environment
from parkweb.settings.site import DATA_DIR

MEDIA_ROOT = DATA_DIR / "files"
S3_BUCKET = os.environ.get("PARKWEB_S3_BUCKET", "").strip()

# "ranged" is the same files, for a reader that needs only a little of a large one.
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "ranged": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if S3_BUCKET:
    require_extra("s3", needed_by="PARKWEB_S3_BUCKET")
    _bucket = {
        "bucket_name": S3_BUCKET,
        "endpoint_url": environment.web_address("PARKWEB_S3_ENDPOINT") or None,
        "region_name": os.environ.get("PARKWEB_S3_REGION") or "us-east-1",
        # Without both keys, boto3 would go looking for the host's own credentials.
        "access_key": environment.required("PARKWEB_S3_ACCESS_KEY", because="PARKWEB_S3_BUCKET"),
        "secret_key": environment.required("PARKWEB_S3_SECRET_KEY", because="PARKWEB_S3_BUCKET"),
    }
    STORAGES["default"] = {"BACKEND": "parkweb.s3.Bucket", "OPTIONS": _bucket}
    STORAGES["ranged"] = {"BACKEND": "parkweb.s3.RangedBucket", "OPTIONS": _bucket}
