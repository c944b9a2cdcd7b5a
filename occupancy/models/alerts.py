"""What a lot's people are told about, and what they did about it."""

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from occupancy.models.cameras import Camera, Viewpoint
from occupancy.models.lots import Lot
from occupancy.models.slots import Slot


class AlertKind(models.TextChoices):
    OVER_LINE = "over_line"
    TWO_SLOTS = "two_slots"
    OUTSIDE = "outside"
    OVERSTAY = "overstay"
    NEARLY_FULL = "nearly_full"
    SITE_DOWN = "site_down"
    CAMERA_OFFLINE = "camera_offline"
    CAMERA_FROZEN = "camera_frozen"
    CAMERA_COVERED = "camera_covered"
    CAMERA_MOVED = "camera_moved"


PARKING_KINDS = [AlertKind.OVER_LINE.value, AlertKind.TWO_SLOTS.value, AlertKind.OUTSIDE.value]


class AlertStatus(models.TextChoices):
    NEW = "new"
    ACKNOWLEDGED = "acknowledged"
    DISMISSED = "dismissed"
    CLOSED = "closed"


class AlertQuerySet(models.QuerySet["Alert"]):
    def ongoing(self) -> AlertQuerySet:
        """The cause still stands. That includes dismissed ones, which must not be raised again."""
        return self.filter(closed_at=None)

    def open(self) -> AlertQuerySet:
        return self.ongoing().filter(dismissed_at=None)


class Alert(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="alerts", db_index=False)
    kind = models.CharField(max_length=24, choices=AlertKind)
    camera = models.ForeignKey(
        Camera, models.SET_NULL, null=True, blank=True, related_name="alerts"
    )
    slots = models.ManyToManyField(Slot, blank=True, related_name="alerts")
    details = models.JSONField(default=dict, blank=True)
    picture_key = models.CharField(max_length=200, blank=True)

    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True, help_text="When its cause ended.")
    acknowledged_at = models.DateTimeField(null=True, blank=True)
    acknowledged_by = models.ForeignKey(
        User, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    dismissed_at = models.DateTimeField(null=True, blank=True)
    dismissed_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    objects = AlertQuerySet.as_manager()

    class Meta:
        ordering = ("-opened_at", "-pk")
        indexes = (
            models.Index(fields=("lot", "-opened_at"), name="alert_by_lot_and_time"),
            models.Index(fields=("lot",), condition=models.Q(closed_at=None), name="alert_ongoing"),
        )
        constraints = (
            models.UniqueConstraint(
                fields=("camera", "kind"),
                condition=models.Q(closed_at=None, kind__startswith="camera_"),
                name="one_ongoing_camera_alert",
            ),
            models.UniqueConstraint(
                fields=("lot", "kind"),
                condition=models.Q(closed_at=None, kind__in=("nearly_full", "site_down")),
                name="one_ongoing_lot_alert",
            ),
        )

    def __str__(self) -> str:
        return f"{self.kind} at {self.opened_at}"

    @property
    def status(self) -> AlertStatus:
        if self.dismissed_at:
            return AlertStatus.DISMISSED
        if self.closed_at:
            return AlertStatus.CLOSED
        return AlertStatus.ACKNOWLEDGED if self.acknowledged_at else AlertStatus.NEW


class Limits(models.Model):
    """When a lot raises alerts on its states. A lot without any has no row, and costs nothing."""

    lot = models.OneToOneField(Lot, models.CASCADE, primary_key=True, related_name="limits")
    nearly_full_percent = models.PositiveSmallIntegerField(null=True, blank=True)
    time_limits = models.JSONField(
        default=list, blank=True, help_text="Each a kind of slot, minutes and a schedule."
    )

    turning_since = models.DateTimeField(
        null=True, blank=True, help_text="Since when the counts have contradicted the alert."
    )
    checked_seq = models.BigIntegerField(default=-1)
    checked_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(
        default=timezone.now, help_text="When to check it again, if no state changes first."
    )

    def __str__(self) -> str:
        return f"limits of {self.pk}"


class ZoneHours(models.Model):
    """When each of a viewpoint's no-parking zones applies. One that is not here always does."""

    viewpoint = models.OneToOneField(
        Viewpoint, models.CASCADE, primary_key=True, related_name="zone_hours"
    )
    zones = models.JSONField(default=list, help_text="Each a polygon and a schedule.")

    def __str__(self) -> str:
        return f"zone hours of {self.pk}"
