"""Writes a lot's labels out again. The model's own labels are left out."""

import io
import zipfile
from tempfile import TemporaryFile
from typing import IO

from occupancy.models import Lot
from training.formats import coco, sheets
from training.labels.store import as_dataset
from training.models import Label

WRITERS = {"csv": (sheets.FILE_NAME, sheets.write), "coco": (coco.FILE_NAME, coco.write)}


def export_labels(lot: Lot, kind: str, with_images: bool) -> tuple[str, IO[bytes]]:
    """A file's name and content: the label file alone, or a zip of it and its frames."""
    name, write = WRITERS[kind]
    frames = as_dataset(lot.training_frames.all(), Label.objects.by_people())
    if not with_images:
        return f"{lot.slug}-{name}", io.BytesIO(write(frames))
    file = TemporaryFile()  # noqa: SIM115  The response closes it.
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, write(frames), zipfile.ZIP_DEFLATED, compresslevel=1)
        for frame in frames:
            archive.writestr(f"images/{frame.name}", frame.read())
    file.seek(0)
    return f"{lot.slug}-{kind}.zip", file
