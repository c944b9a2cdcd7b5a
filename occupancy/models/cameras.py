"""Cameras, what each looks at, and what it last read there."""

from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from occupancy.models.lots import Lot
from occupancy.models.slots import Slot

_MISSED_FRAMES = 3
_GRACE_S = 10


class Camera(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="cameras")
    name = models.CharField(max_length=120)
    source = models.CharField(max_length=24, default="push")
    config = models.JSONField(default=dict, blank=True, help_text="The source's own settings.")
    interval_s = models.FloatField(
        default=30,
        validators=[MinValueValidator(0.2), MaxValueValidator(3600)],
        help_text="Seconds between frames. Readings expire after three intervals and ten seconds.",
    )
    is_enabled = models.BooleanField(default=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)

    next_capture_at = models.DateTimeField(default=timezone.now, db_index=True)
    cursor = models.TextField(blank=True, help_text="Where its source left off.")
    fault = models.CharField(
        max_length=300, blank=True, help_text="What was wrong with the last frame."
    )
    fault_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ("name", "pk")

    def __str__(self) -> str:
        return self.name

    @property
    def reading_lifetime(self) -> timedelta:
        return timedelta(seconds=_MISSED_FRAMES * self.interval_s + _GRACE_S)

    def report_fault(self, fault: str) -> None:
        """An empty `fault` clears it. Writes only when it differs, as most frames are fine."""
        if (fault := fault[:300]) != self.fault:
            self.fault, self.fault_at = fault, timezone.now() if fault else None
            Camera.objects.filter(pk=self.pk).update(fault=fault, fault_at=self.fault_at)


class Viewpoint(models.Model):
    camera = models.ForeignKey(Camera, models.CASCADE, related_name="viewpoints")
    name = models.CharField(max_length=120, default="Main")
    revision = models.PositiveIntegerField(default=0, help_text="Counts edits of its slot views.")
    ground = models.JSONField(
        default=dict, blank=True, help_text="The layout's fields besides slots."
    )

    # One row holds a whole frame's readings, so that a frame costs one write whatever its slots.
    readings = models.JSONField(default=dict, help_text="By slot key: p_occupied and weight.")
    read_at = models.DateTimeField(null=True, blank=True, help_text="When the last frame arrived.")
    fresh_until = models.DateTimeField(null=True, blank=True, db_index=True)
    frame_width = models.PositiveIntegerField(default=0)
    frame_height = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name


class SlotView(models.Model):
    viewpoint = models.ForeignKey(Viewpoint, models.CASCADE, related_name="slot_views")
    slot = models.ForeignKey(Slot, models.CASCADE, related_name="views")
    outline = models.JSONField(help_text="Corners in 0-1 image coordinates.")

    class Meta:
        ordering = ("pk",)
        constraints = (
            models.UniqueConstraint(fields=("viewpoint", "slot"), name="one_view_of_a_slot"),
        )

    def __str__(self) -> str:
        return f"{self.slot_id} from {self.viewpoint_id}"
