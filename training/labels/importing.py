"""An import's job: first a preview, then all of the accepted labels in one transaction."""

from datetime import UTC
from pathlib import PurePosixPath

import cv2
import numpy as np
from django.core.files.storage import default_storage

from occupancy.vision.drawing import draw_slots
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import decode_frame, encode_jpeg
from training.formats.recognition import passed_over, read_dataset
from training.jobs.reporting import ProgressWriter, finishing
from training.labels.import_plan import ImportPlan, PlannedFrame
from training.labels.store import new_files, relabel
from training.labels.uploads import uploaded_files
from training.models import Label, LabelImport, Origin, Source, TrainingFrame

_OVERLAYS = 6
_OVERLAY_PX = 960


def perform(job: LabelImport) -> None:
    progress = ProgressWriter(job)
    progress("reading")
    dataset = read_dataset(files := uploaded_files(job))
    dataset.problems[:0] = passed_over(files, dataset)
    plan = ImportPlan(job.lot, dataset, job.viewpoint)
    plan.work_out(lambda done, total: progress("checking", done, total))
    (_store if job.is_confirmed else _preview)(job, plan, progress)


def overlay_key(job: LabelImport, number: int) -> str:
    return f"{job.storage_folder}/overlay-{number}.jpg"


def _preview(job: LabelImport, plan: ImportPlan, progress: ProgressWriter) -> None:
    frames = list(plan.frames.values())
    shown = frames[:: -(-len(frames) // _OVERLAYS) or 1]
    names: dict[int | None, str] = dict(job.lot.slots.values_list("pk", "name"))
    with new_files() as files:
        for number, frame in enumerate(shown):
            default_storage.delete(overlay_key(job, number))
            files.save(overlay_key(job, number), _overlay(frame, names))
        with finishing(job):
            job.report = plan.report() | {"overlays": [frame.source.name for frame in shown]}


def _overlay(frame: PlannedFrame, slot_names: dict[int | None, str]) -> bytes:
    image = decode_frame(frame.source.read())
    scale = (_OVERLAY_PX / 4 if frame.source.is_crop else _OVERLAY_PX) / max(image.shape[:2])
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    slots = [
        (
            slot_names.get(label.slot_id, ""),
            np.array(label.outline),
            "occupied" if label.occupied else "free",
        )
        for label in frame.labels
        if label.source != Source.MODEL and label.occupied is not None
    ]
    return encode_jpeg(draw_slots(cv2.resize(image, size, interpolation=cv2.INTER_AREA), slots))


def _store(job: LabelImport, plan: ImportPlan, progress: ProgressWriter) -> None:
    with new_files() as files:
        rows = {frame.digest: frame for frame in job.lot.training_frames.all()}
        new = {digest: planned for digest, planned in plan.frames.items() if digest not in rows}
        for done, (digest, planned) in enumerate(new.items(), 1):
            rows[digest] = files.frame(job.lot, planned.source.read(), **_fields(planned, digest))
            progress("storing", done, len(new))
        with finishing(job):
            TrainingFrame.objects.bulk_create(rows[digest] for digest in new)
            added, changed = [], list[Label]()
            for digest, planned in plan.frames.items():
                unsaved = [label for label in planned.labels if not label.pk]
                for label in unsaved:
                    label.frame_id, label.author_id = rows[digest].pk, job.author_id
                if planned.source.conditions and not rows[digest].conditions:
                    rows[digest].conditions = list(planned.source.conditions)
                    rows[digest].save(update_fields=["conditions"])
                added += unsaved
                changed += planned.changed
            Label.objects.bulk_create(added, batch_size=2000)
            _overwrite(changed, job)
            job.report = plan.report() | {"overlays": []}


def _overwrite(labels: list[Label], job: LabelImport) -> None:
    """The plan was made without the lot's lock, so a person may have answered since."""
    open_to_uploads = Label.objects.exclude(source=Source.PERSON, occupied__isnull=False)
    if relabel(open_to_uploads, labels, job.author) < len(labels):
        raise BadInput("some labels were deleted or answered during the import; upload them again")


def _storable(name: str) -> str:
    return name.replace("\0", "")[:120]


def _fields(planned: PlannedFrame, digest: str) -> dict[str, object]:
    frame = planned.source
    return {
        "viewpoint": planned.viewpoint,
        "camera_name": planned.viewpoint.camera.name
        if planned.viewpoint
        else _storable(frame.camera),
        # An export puts the start of the digest before the name.
        "name": PurePosixPath(frame.name).name.removeprefix(f"{digest[:8]}-")[-200:],
        # The camera's own wall clock, which keeps its days whole.
        "taken_at": frame.taken_at and frame.taken_at.replace(tzinfo=UTC),
        "origin": Origin.UPLOAD,
        "is_crop": frame.is_crop,
        "conditions": list(frame.conditions),
    }
