"""What managers and admins do by hand: corrections, audits, retention, and the log of it all."""

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from occupancy.models.cameras import Camera
from occupancy.models.lots import Lot
from occupancy.models.slots import Slot

_DAYS = (MinValueValidator(1), MaxValueValidator(36_500))


class Correction(models.Model):
    """Exists for as long as its slot's `corrected_to` holds."""

    slot = models.OneToOneField(Slot, models.CASCADE, related_name="correction")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField()
    scenes = models.JSONField(help_text="By viewpoint key: how the slot has lately looked.")

    def __str__(self) -> str:
        return f"correction of {self.slot_id}"


class Audit(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="audits")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"audit from {self.starts_at}"


class AuditSample(models.Model):
    """A slot and a moment, drawn when the audit starts. Keys are in random order."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="samples")
    slot = models.ForeignKey(Slot, models.CASCADE, related_name="audit_samples")
    due_at = models.DateTimeField(null=True, help_text="Null once its moment has been seen to.")

    camera = models.ForeignKey(Camera, models.SET_NULL, null=True, related_name="+")
    taken_at = models.DateTimeField(null=True, help_text="When its picture's frame arrived.")
    reading = models.CharField(max_length=8, blank=True, help_text="Empty if there was none.")
    jpeg = models.BinaryField(null=True)

    answer = models.CharField(max_length=12, blank=True)
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.slot_id} in audit {self.audit_id}"


class Activity(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="activity", db_index=False)
    at = models.DateTimeField()
    username = models.CharField(max_length=150, help_text="A copy, which outlives the account.")
    token_name = models.CharField(max_length=120, blank=True, help_text="If an API token did it.")
    summary = models.TextField()
    times = models.PositiveIntegerField(default=1, help_text="How often in a row it was done.")

    class Meta:
        ordering = ("-at", "-pk")
        indexes = (models.Index(fields=("lot", "-at"), name="activity_by_lot_and_time"),)

    def __str__(self) -> str:
        return self.summary


class Retention(models.Model):
    """A lot without this row has the defaults."""

    lot = models.OneToOneField(Lot, models.CASCADE, primary_key=True, related_name="retention")
    frames_days = models.PositiveIntegerField(
        null=True,
        default=7,
        validators=_DAYS,
        help_text="Collected frames that nobody has labelled. Null keeps them.",
    )
    evidence_days = models.PositiveIntegerField(
        null=True,
        default=14,
        validators=_DAYS,
        help_text="The pictures of alerts and audits. Null keeps them.",
    )
    events_days = models.PositiveIntegerField(
        null=True,
        default=400,
        validators=_DAYS,
        help_text="State changes, closed alerts and audits. Null keeps them.",
    )
    due_at = models.DateTimeField(
        default=timezone.now, db_index=True, help_text="When it is next enforced."
    )

    def __str__(self) -> str:
        return f"retention of {self.pk}"

    @classmethod
    def of(cls, lot: Lot) -> Retention:
        return cls.objects.filter(lot=lot).first() or cls(lot=lot)
