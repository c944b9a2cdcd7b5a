"""What is stored about labels, the jobs that use them and the models that result."""

from training.models.jobs import UNFINISHED, Job, LabelImport, Status, TrainingRun
from training.models.labels import (
    CollectionSettings,
    DiscardedFile,
    Label,
    Origin,
    Source,
    Split,
    TrainingFrame,
)
from training.models.versions import ModelVersion

__all__ = [
    "UNFINISHED",
    "CollectionSettings",
    "DiscardedFile",
    "Job",
    "Label",
    "LabelImport",
    "ModelVersion",
    "Origin",
    "Source",
    "Split",
    "Status",
    "TrainingFrame",
    "TrainingRun",
]
