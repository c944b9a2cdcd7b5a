"""Lots and their levels."""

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
    seq = models.BigIntegerField(default=0, help_text="The number of the lot's latest message.")
    model_key = models.CharField(
        max_length=200, blank=True, help_text="Empty for the shipped model."
    )
    model_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ("name", "slug")

    def __str__(self) -> str:
        return self.slug

    @property
    def storage_folder(self) -> str:
        return f"lots/{self.pk}"

    def first_level(self) -> "Level":
        return self.levels.first() or self.levels.create(name="Ground")


class Level(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="levels")
    name = models.CharField(max_length=60)
    position = models.SmallIntegerField(default=0, help_text="Levels are listed lowest first.")

    class Meta:
        ordering = ("position", "pk")
        constraints = (models.UniqueConstraint(fields=("lot", "name"), name="level_name_in_lot"),)

    def __str__(self) -> str:
        return self.name
