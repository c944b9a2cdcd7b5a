"""Who is told of alerts and changes, and the outbox that tells them."""

import uuid
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from occupancy.models.alerts import Alert
from occupancy.models.lots import Lot


class Outlet(models.Model):
    """A webhook or the mail server. Each takes one delivery at a time, apart from the others."""

    is_mail = models.BooleanField(default=False)
    leased_until = models.DateTimeField(default=timezone.now)
    paused_until = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0, help_text="Failed attempts in a row.")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("is_mail",), condition=models.Q(is_mail=True), name="one_mail_server"
            ),
        )

    def __str__(self) -> str:
        return "the mail server" if self.is_mail else f"webhook {self.pk}"


class Webhook(Outlet):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=1000)
    sealed_secret = models.TextField()
    sends_alerts = models.BooleanField(default=True)
    sends_changes = models.BooleanField(default=False)
    is_enabled = models.BooleanField(default=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ("pk",)


class DeliveryStatus(models.TextChoices):
    WAITING = "waiting"
    DELIVERED = "delivered"
    FAILED = "failed"
    CANCELLED = "cancelled"


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def waiting(self) -> DeliveryQuerySet:
        return self.filter(finished_at=None)


class Delivery(models.Model):
    outlet = models.ForeignKey(Outlet, models.CASCADE, related_name="deliveries")
    message_id = models.UUIDField(default=uuid.uuid4, help_text="The same in every attempt.")
    event = models.CharField(max_length=24)
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="deliveries")
    address = models.CharField(max_length=254, blank=True, help_text="An email's recipient.")
    subject = models.TextField(blank=True)
    body = models.TextField(blank=True)

    status = models.CharField(max_length=9, choices=DeliveryStatus, default=DeliveryStatus.WAITING)
    outcome = models.TextField(blank=True, help_text="What came of it last.")
    attempts = models.PositiveSmallIntegerField(default=0)
    log = models.JSONField(default=list, help_text="The time and outcome of each ended attempt.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(
        default=timezone.now, help_text="The next attempt; during one, the end of its lease."
    )
    finished_at = models.DateTimeField(null=True, blank=True, db_index=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        ordering = ("-pk",)
        indexes = (
            models.Index(
                fields=("outlet", "due_at"),
                condition=models.Q(finished_at=None),
                name="delivery_waiting",
            ),
        )

    def __str__(self) -> str:
        return f"{self.event} {self.message_id}"


class Pace(models.TextChoices):
    AT_ONCE = "at_once"
    DIGEST = "digest"
    OFF = "off"


class Subscription(models.Model):
    """What a person wants by email. It gives no right to a lot; that is checked apart."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="subscription")
    pace = models.CharField(max_length=8, choices=Pace, default=Pace.AT_ONCE)
    has_all_lots = models.BooleanField(default=True)
    lots = models.ManyToManyField(Lot, blank=True, related_name="+")
    kinds = models.JSONField(null=True, blank=True, help_text="Null for every kind of alert.")
    followed_lots = models.ManyToManyField(
        Lot, blank=True, related_name="followers", help_text="Where every state change is told."
    )
    time_zone = models.CharField(max_length=64, default="UTC")
    quiet_hours = models.JSONField(default=list, blank=True)
    digest_at = models.CharField(max_length=5, default="08:00")
    mailed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"subscription of {self.pk}"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def wants(self, kind: str) -> bool:
        return self.kinds is None or kind in self.kinds


class Notice(models.Model):
    """An alert or some state changes that a person is yet to hear of. An email holds several."""

    user = models.ForeignKey(User, models.CASCADE, related_name="notices")
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="+")
    alert = models.ForeignKey(Alert, models.CASCADE, null=True, blank=True, related_name="+")
    changes = models.JSONField(default=list, help_text="Slots' names, each with its new state.")
    at = models.DateTimeField()
    due_at = models.DateTimeField(help_text="When to see whether it may go.")
    delivery = models.ForeignKey(
        Delivery, models.CASCADE, null=True, blank=True, related_name="notices"
    )

    class Meta:
        indexes = (
            models.Index(
                fields=("due_at",), condition=models.Q(delivery=None), name="notice_ungathered"
            ),
        )

    def __str__(self) -> str:
        return f"notice for {self.user_id} at {self.at}"
