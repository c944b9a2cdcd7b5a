"""Slots, their states and the history of those states."""

from django.db import models

from occupancy.models.lots import Level, Lot
from occupancy.vision.layout import MAX_NAME_LENGTH


class State(models.TextChoices):
    FREE = "free"
    OCCUPIED = "occupied"
    UNKNOWN = "unknown"
    CLOSED = "closed"


class SlotKind(models.TextChoices):
    STANDARD = "standard"
    ACCESSIBLE = "accessible"
    EV = "ev", "EV"
    FAMILY = "family"
    MOTORCYCLE = "motorcycle"
    LOADING = "loading"
    RESERVED = "reserved"


class Cause(models.TextChoices):
    READING = "reading"
    UNUSABLE_FRAME = "unusable_frame"
    CAMERA_SILENT = "camera_silent"
    EDIT = "edit"
    BLOCKED = "blocked"
    UNBLOCKED = "unblocked"
    CORRECTION = "correction"


class SlotQuerySet(models.QuerySet["Slot"]):
    def in_use(self) -> SlotQuerySet:
        return self.filter(archived_at=None)


class Slot(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="slots")
    level = models.ForeignKey(Level, models.RESTRICT, related_name="slots")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    kind = models.CharField(max_length=16, choices=SlotKind, default=SlotKind.STANDARD)
    plan_outline = models.JSONField(null=True, blank=True)
    is_closed = models.BooleanField(default=False)
    closed_until = models.DateTimeField(
        null=True, blank=True, db_index=True, help_text="When a closed slot opens by itself."
    )
    corrected_to = models.CharField(
        max_length=8,
        blank=True,
        default="",
        help_text="The state that a manager gave it, which holds until the scene changes.",
    )
    archived_at = models.DateTimeField(null=True, blank=True)

    # As last settled. Read it through `availability`, which also applies staleness.
    state = models.CharField(max_length=8, choices=State, default=State.UNKNOWN)
    state_since = models.DateTimeField(null=True, blank=True)
    doubted_since = models.DateTimeField(
        null=True, blank=True, help_text="Since when readings have contradicted the state."
    )

    objects = SlotQuerySet.as_manager()

    class Meta:
        ordering = ("pk",)
        constraints = (
            models.UniqueConstraint(
                fields=("lot", "name"),
                condition=models.Q(archived_at=None),
                name="slot_name_in_lot",
            ),
        )

    def __str__(self) -> str:
        return self.name


class StateChange(models.Model):
    slot = models.ForeignKey(Slot, models.CASCADE, related_name="changes", db_index=False)
    at = models.DateTimeField()
    state = models.CharField(max_length=8, choices=State)
    cause = models.CharField(max_length=16, choices=Cause)

    class Meta:
        indexes = (models.Index(fields=("slot", "at"), name="change_by_slot_and_time"),)

    def __str__(self) -> str:
        return f"{self.slot_id} {self.state} at {self.at}"
