"""Holds uploaded files until their import is confirmed or dropped."""

import secrets
import shutil
import zipfile
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial, reduce
from operator import or_
from tempfile import TemporaryFile
from typing import IO

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from occupancy.models import Lot, Viewpoint
from occupancy.storage import delete_folder
from occupancy.vision.errors import BadInput, about
from training.formats.files import Files
from training.labels.store import new_files
from training.models import LabelImport
from training.models.jobs import UNFINISHED

MAX_UPLOAD_BYTES = 2 * 2**30
_KEPT_FOR = timedelta(days=1)


def receive_upload(
    lot: Lot, author: User, uploads: Sequence[UploadedFile[bytes]], viewpoint: Viewpoint | None
) -> LabelImport:
    """Refuses an unsafe archive at once; otherwise queues the preview."""
    archives = [upload for upload in uploads if str(upload.name).lower().endswith(".zip")]
    for archive in archives:
        with about(archive.name):
            Files.in_zip(archive.open())
    loose = [upload for upload in uploads if upload not in archives]
    more = f" and {len(uploads) - 1} more" if len(uploads) > 1 else ""
    # Stored before the row exists, so that no transaction waits for a long copy.
    with new_files() as files, TemporaryFile() as packed:
        folder = f"{lot.storage_folder}/uploads/{secrets.token_hex(8)}"
        for number, part in enumerate([*archives, *([_packed(loose, packed)] if loose else [])]):
            files.save(f"{folder}/{number}.zip", part)
        return LabelImport.objects.create(
            lot=lot,
            author=author,
            viewpoint=viewpoint,
            name=f"{str(uploads[0].name)[:150]}{more}",
            storage_folder=folder,
            archives=files.keys,
        )


def _packed(uploads: Sequence[UploadedFile[bytes]], target: IO[bytes]) -> File[bytes]:
    with zipfile.ZipFile(target, "w") as archive:
        for upload in uploads:
            if upload.name in archive.NameToInfo:
                raise BadInput(
                    f"two files are both named {upload.name!r}; upload their folders as a zip"
                )
            with archive.open(str(upload.name), "w", force_zip64=True) as entry:
                shutil.copyfileobj(upload, entry)
    Files.in_zip(target)
    return File(target)


def uploaded_files(job: LabelImport) -> Files:
    """Labels that come with no image at all refer to the frames that the lot already has."""
    files = reduce(or_, (Files.in_zip(default_storage.open(key)) for key in job.archives))
    if files.images:
        return files
    frames = job.lot.training_frames.all()
    return files | Files(
        {f.unique_name: partial(default_storage.open, f.storage_key) for f in frames}
    )


def discard(job: LabelImport) -> None:
    job.delete()
    delete_folder(job.storage_folder)


def discard_old_uploads(now: datetime) -> None:
    """A scheduler's duty."""
    for job in LabelImport.objects.filter(created_at__lt=now - _KEPT_FOR).exclude(
        status__in=UNFINISHED
    ):
        discard(job)
