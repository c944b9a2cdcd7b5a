import io

import pytest
from django.utils.module_loading import import_string

from tests.support import lot
from training.models import LabelImport, Status


def perform(job_type, key):
    """Does in this process what a worker's child would."""
    job_type.objects.filter(pk=key).update(status=Status.RUNNING, claim="test")
    job = job_type.objects.get(pk=key)
    import_string(job.performer)(job)


@pytest.fixture
def upload(installed, admin):
    """Uploads files as a zip, or loose, and returns the preview or the confirmed import."""

    def send(files, confirm=True, loose=False):
        parts = []
        for name, content in files.items() if loose else [("labels.zip", lot.zipped(files))]:
            parts.append(io.BytesIO(content))
            parts[-1].name = name
        key = admin.post(f"{installed.api}/imports/", {"files": parts}).json()["key"]
        perform(LabelImport, key)
        if confirm:
            assert admin.post(f"{installed.api}/imports/{key}/confirm/").status_code == 202
            perform(LabelImport, key)
        return admin.get(f"{installed.api}/imports/{key}/").json()

    return send
