"""A training run's job: train a model for the lot, test it, and promote it if it wins."""

from collections import defaultdict
from datetime import UTC, date
from typing import TYPE_CHECKING, Any

from django.db.models import Count, F, Max

from occupancy.extras import require_extra
from occupancy.models import Lot
from occupancy.pipeline.readers import model_bytes
from occupancy.pipeline.states import locked_lot
from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import ModelFile
from training import versions
from training.formats.dataset import LabelledFrame
from training.holdout import Candidate, new_test_frames
from training.jobs.reporting import ProgressWriter, finishing
from training.labels.store import as_dataset, digest_of, new_files
from training.learning.comparison import compare
from training.learning.methods.registry import method_named
from training.models import Label, ModelVersion, Origin, Source, Split, TrainingFrame, TrainingRun

if TYPE_CHECKING:
    from training.learning.adaptation import Progress

_STEPS_A_POINT, _MAX_POINTS = 10, 200
_MAX_TEST_FRAMES = 1_000


def perform(run: TrainingRun) -> None:
    progress, lot = ProgressWriter(run), run.lot
    progress("starting")
    require_extra("train", needed_by="Retraining")
    from training.learning.methods.trainer import train_model

    train, test, held_out = _split_frames(lot)
    method = method_named(run.method)
    candidate = train_model(method, train, _CurveWriter(progress), run.pk, run.full_schedule)
    progress("testing")
    lot.refresh_from_db()
    rival, rivals_number = _model_in_use(lot)
    report = compare(candidate, rival, test) | {
        "compared_with": rivals_number,
        "held_out": held_out,
        "trained_on": candidate.manifest.metadata["adapted"],
    }
    data = candidate.to_bytes()
    with new_files() as files:
        key = files.save(f"{lot.storage_folder}/models/run-{run.pk}.pwm", data)
        with finishing(run) as current:
            number = (lot.model_versions.aggregate(last=Max("number"))["last"] or 0) + 1
            version = ModelVersion.objects.create(
                lot=lot, number=number, run=run, storage_key=key, digest=digest_of(data)
            )
            # The verdict says nothing about a model that was promoted in the meantime.
            promoted = report["verdict"] == "better" and current.model_key == lot.model_key
            if promoted:
                versions.promote(lot.pk, version)
            run.report = report | {"promoted": promoted}


def _model_in_use(lot: Lot) -> tuple[ModelFile, int | None]:
    """With its version's number. The shipped one stands in for a damaged file, as on frames."""
    try:
        model = ModelFile.from_bytes(model_bytes(lot.model_key, lot.model_digest))
    except BadInput:
        return ModelFile.load(), None
    return model, getattr(versions.active_version(lot), "number", None)


def _split_frames(lot: Lot) -> tuple[list[LabelledFrame], list[LabelledFrame], str]:
    """Those to train on, those to test on, and whether whole "days" or "frames" are held out."""
    frames, by_people = lot.training_frames.all(), Label.objects.by_people()
    with locked_lot(lot.pk):
        counts = dict(
            by_people.filter(frame__lot=lot).values_list("frame").annotate(Count("pk")).order_by()
        )
        rows = list(frames.order_by(F("taken_at").asc(nulls_first=True), "pk"))
        day_of = {row.unique_name: _day_of(row, lot) for row in rows}
        candidates = [
            Candidate(row.pk, day_of[row.unique_name], counts[row.pk], row.split)
            for row in rows
            if row.pk in counts
        ]
        frames.filter(pk__in=new_test_frames(candidates)).update(split=Split.TEST)
        frames.filter(pk__in=counts, split="").update(split=Split.TRAIN)

    def days(chosen: list[LabelledFrame]) -> set[date | None]:
        return {day_of.get(frame.name) for frame in chosen}

    # Unchecked slots keep their outlines, as some methods read a slot with its neighbours.
    tested = as_dataset(frames.filter(split=Split.TEST), Label.objects.all())
    test = [frame for frame in tested if frame.known][-_MAX_TEST_FRAMES:]
    trained = as_dataset(frames.filter(split=Split.TRAIN), Label.objects.exclude(occupied=None))
    unchecked = as_dataset(frames.filter(split=""), Label.objects.filter(source=Source.MODEL))
    test_days = days(test) - days(trained)
    # Frames that were collected since the split have no day here, and wait for the next run.
    usable = [f for f in unchecked if f.name in day_of and day_of[f.name] not in test_days]
    shares_a_day = days(test) & (days([frame for frame in trained if frame.known]) | {None})
    return trained + usable, test, "frames" if shares_a_day else "days"


def _day_of(frame: TrainingFrame, lot: Lot) -> date | None:
    """On the lot's clock, so that days part at night. An upload's time is on that clock already."""
    zone = UTC if frame.origin == Origin.UPLOAD else lot.zone
    return frame.taken_at.astimezone(zone).date() if frame.taken_at else None


class _CurveWriter:
    """Averages steps into points, since single batches are noisy."""

    def __init__(self, progress: ProgressWriter) -> None:
        self._progress = progress
        self._curves: dict[str, list[list[Any]]] = defaultdict(list)
        self._steps: list[tuple[float, float | None]] = []

    def __call__(self, step: Progress) -> None:
        if step.loss is not None:
            self._steps.append((step.loss, step.accuracy))
            if (
                len(self._steps) == max(_STEPS_A_POINT, step.total // _MAX_POINTS)
                or step.done == step.total
            ):
                means = (
                    None if None in column else round(sum(column) / len(column), 4)
                    for column in zip(*self._steps, strict=True)
                )
                self._curves[step.stage].append([step.done, *means])
                self._steps.clear()
        self._progress(step.stage, step.done, step.total, curves=self._curves)
