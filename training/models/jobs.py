"""Work that must not be lost or done twice: rows that a worker claims and keeps by a heartbeat."""

from typing import ClassVar, Self

from django.contrib.auth.models import User
from django.db import models

from occupancy.models import Lot, Viewpoint
from training.learning.methods.registry import DEFAULT


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (Status.QUEUED, Status.RUNNING)


class Job(models.Model):
    kind: ClassVar[str]
    performer: ClassVar[str]
    """The dotted path of the function that does the job, in a process of its own."""
    objects: ClassVar[models.Manager[Self]]

    lot = models.ForeignKey(Lot, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.JSONField(default=dict)
    report = models.JSONField(null=True)
    error = models.TextField(blank=True)

    claim = models.CharField(
        max_length=32, blank=True, help_text="Only its holder may write the row."
    )
    touched_at = models.DateTimeField(
        null=True, help_text="The last heartbeat, or the last queueing."
    )
    workers_lost = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    def while_claimed(self) -> models.QuerySet[Self]:
        """Its row, or nothing once it has been cancelled or given to another worker."""
        return type(self).objects.filter(pk=self.pk, claim=self.claim, status=Status.RUNNING)

    def cancel(self) -> bool:
        unfinished = type(self).objects.filter(pk=self.pk, status__in=UNFINISHED)
        return bool(unfinished.update(status=Status.CANCELLED))


class LabelImport(Job):
    """Runs twice: for the preview, then to store the labels once an admin has confirmed it."""

    kind = "import"
    performer = "training.labels.importing.perform"

    name = models.CharField(max_length=200)
    viewpoint = models.ForeignKey(Viewpoint, models.SET_NULL, null=True, related_name="+")
    storage_folder = models.CharField(max_length=100)
    archives = models.JSONField(default=list, help_text="The storage keys of what was uploaded.")
    is_confirmed = models.BooleanField(default=False)

    class Meta:
        ordering = ("-pk",)


class TrainingRun(Job):
    kind = "run"
    performer = "training.retraining.perform"

    method = models.CharField(max_length=60, default=DEFAULT, db_default=DEFAULT)
    full_schedule = models.BooleanField(default=False, db_default=False)

    class Meta:
        ordering = ("-pk",)
        constraints = (
            models.UniqueConstraint(
                fields=("lot",), condition=models.Q(status__in=UNFINISHED), name="one_run_at_a_time"
            ),
        )
