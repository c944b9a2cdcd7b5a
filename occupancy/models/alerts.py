"""What a lot's people are told about, and what they did about it."""

from django.contrib.auth.models import User
from django.db import models

from occupancy.models.cameras import Camera
from occupancy.models.lots import Lot
from occupancy.models.slots import Slot


class AlertKind(models.TextChoices):
    OVER_LINE = "over_line"
    TWO_SLOTS = "two_slots"
    OUTSIDE = "outside"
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
    def ongoing(self) -> "AlertQuerySet":
        """The cause still stands. That includes dismissed ones, which must not be raised again."""
        return self.filter(closed_at=None)

    def open(self) -> "AlertQuerySet":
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
