"""Who belongs to a lot, and the tokens that programs sign in with."""

from django.contrib.auth.models import User
from django.db import models

from occupancy.models.lots import Lot


class Role(models.IntegerChoices):
    """Each role may do all that the ones below it may."""

    VIEWER = 1, "viewer"
    MANAGER = 2, "manager"
    ADMIN = 3, "admin"


class Membership(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        ordering = ("pk",)
        constraints = (models.UniqueConstraint(fields=("lot", "user"), name="one_role_in_a_lot"),)

    def __str__(self) -> str:
        return f"{self.user_id} in {self.lot_id}"


class Invitation(models.Model):
    """Accepting it deletes it."""

    lot = models.ForeignKey(Lot, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    email = models.EmailField(blank=True, help_text="Where the link is sent, if anywhere.")
    digest = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"invitation to {self.lot_id}"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True, help_text="Null for never.")
    last_used_at = models.DateTimeField(null=True, help_text="To within five minutes.")

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name
