"""Cameras, what each looks at, and what it last read there."""

from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from occupancy.freshness import frame_lifetime
from occupancy.models.lots import Lot
from occupancy.models.slots import Slot


class Trouble(models.TextChoices):
    """What can be lastingly wrong with a view. Each has the alert `camera_<value>`."""

    FROZEN = "frozen"
    COVERED = "covered"
    MOVED = "moved"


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
    tour_s = models.FloatField(
        default=0,
        validators=[MinValueValidator(0), MaxValueValidator(3600)],
        help_text="Seconds that a round of its presets takes, if it tours. Readings last three.",
    )
    is_enabled = models.BooleanField(default=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)
    sealed_credentials = models.TextField(blank=True)
    video_key = models.CharField(max_length=200, blank=True)
    configured_at = models.DateTimeField(default=timezone.now)

    next_capture_at = models.DateTimeField(default=timezone.now, db_index=True)
    cursor = models.TextField(blank=True, help_text="Where its source left off.")
    fault = models.CharField(
        max_length=300, blank=True, help_text="What was wrong with the last frame."
    )
    fault_at = models.DateTimeField(null=True, blank=True)
    failures = models.PositiveIntegerField(default=0, help_text="Failed captures in a row.")
    is_offline = models.BooleanField(default=False)

    class Meta:
        ordering = ("name", "pk")

    def __str__(self) -> str:
        return self.name

    @property
    def reading_lifetime(self) -> timedelta:
        return frame_lifetime(max(self.interval_s, self.tour_s))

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
    masks = models.JSONField(
        default=list, blank=True, help_text="Outlines that are blacked out of every frame."
    )
    unmasked_before = models.DateTimeField(
        null=True, blank=True, help_text="Frames collected before this may still lack a mask."
    )
    referenced_at = models.DateTimeField(
        null=True, blank=True, help_text="When its reference frame was chosen."
    )
    trouble = models.CharField(max_length=8, choices=Trouble, blank=True)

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


class ReferenceFrame(models.Model):
    """The picture that a viewpoint's outlines fit. Apart, so that other queries stay light."""

    viewpoint = models.OneToOneField(
        Viewpoint, models.CASCADE, primary_key=True, related_name="reference"
    )
    jpeg = models.BinaryField()
    recent_jpeg = models.BinaryField(
        default=b"", help_text="A recent frame aligned to it, for when light or season differ."
    )
    outline_digests = models.JSONField(
        default=list, help_text="Of the outlines, when the camera was last known to be in place."
    )

    def __str__(self) -> str:
        return f"reference of {self.viewpoint_id}"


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
