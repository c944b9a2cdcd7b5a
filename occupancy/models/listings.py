"""What drivers are told about a lot, and the keys of the apps that tell them."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from occupancy.models.lots import Lot


class Listing(models.Model):
    lot = models.OneToOneField(Lot, models.CASCADE, primary_key=True, related_name="listing")
    latitude = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(-90), MaxValueValidator(90)]
    )
    longitude = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(-180), MaxValueValidator(180)]
    )
    address = models.CharField(max_length=300, blank=True)
    opening_hours = models.JSONField(null=True, blank=True, help_text="Null means always open.")
    height_limit_m = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0.5), MaxValueValidator(20)]
    )
    price = models.CharField(max_length=300, blank=True, help_text="Free text.")
    capacity = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="All its spaces, with those that no camera sees.",
    )
    edited_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = (models.Index(fields=("latitude", "longitude"), name="listing_by_position"),)

    def __str__(self) -> str:
        return f"listing of {self.lot_id}"


class AppKey(models.Model):
    name = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)
    requests_per_minute = models.PositiveIntegerField(
        default=6000, validators=[MinValueValidator(1), MaxValueValidator(10_000_000)]
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name
