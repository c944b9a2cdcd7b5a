"""Lots and their levels."""

from zoneinfo import ZoneInfo

from django.core.validators import MaxValueValidator
from django.db import models


class Lot(models.Model):
    slug = models.SlugField(unique=True, help_text="Names the lot in addresses.")
    name = models.CharField(max_length=120)
    is_public = models.BooleanField(
        default=False,
        help_text="Anyone may read a public lot's counts and states, never its images.",
    )
    debounce_s = models.PositiveSmallIntegerField(
        default=10,
        validators=[MaxValueValidator(600)],
        help_text="How long a slot must read differently before its state changes.",
    )
    time_zone = models.CharField(max_length=64, default="UTC", help_text="An IANA name.")
    seq = models.BigIntegerField(default=0, help_text="The number of the lot's latest message.")
    model_key = models.CharField(
        max_length=200, blank=True, help_text="Empty for the shipped model."
    )
    model_digest = models.CharField(max_length=64, blank=True)

    finds_vehicles = models.BooleanField(
        default=True, help_text="Off, there are no footprints, blocked slots or parking alerts."
    )
    raises_parking_alerts = models.BooleanField(default=True)
    fuses_vehicles = models.BooleanField(
        default=True, help_text="Whether footprints have a say in which slots are occupied."
    )
    grace_s = models.PositiveIntegerField(
        default=120,
        validators=[MaxValueValidator(24 * 3600)],
        help_text="How long a vehicle may stand badly before it raises an alert.",
    )
    parking_rules = models.JSONField(
        default=dict, blank=True, help_text="The enlargement and margins, where not the defaults."
    )

    class Meta:
        ordering = ("name", "slug")

    def __str__(self) -> str:
        return self.slug

    @property
    def storage_folder(self) -> str:
        return f"lots/{self.pk}"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def first_level(self) -> Level:
        return self.levels.first() or self.levels.create(name="Ground")


class Level(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="levels")
    name = models.CharField(max_length=60)
    position = models.SmallIntegerField(default=0, help_text="Levels are listed lowest first.")
    underlay_key = models.CharField(
        max_length=200,
        blank=True,
        help_text="A floor plan or aerial picture, to lie under the map.",
    )
    underlay_box = models.JSONField(
        null=True, blank=True, help_text="Its left, top, width and height on the plan, in metres."
    )

    class Meta:
        ordering = ("position", "pk")
        constraints = (models.UniqueConstraint(fields=("lot", "name"), name="level_name_in_lot"),)

    def __str__(self) -> str:
        return self.name
