"""The models trained for a lot."""

from django.db import models

from occupancy.models import Lot
from training.models.jobs import TrainingRun


class ModelVersion(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="model_versions")
    number = models.PositiveIntegerField()
    run = models.OneToOneField(TrainingRun, models.CASCADE, related_name="version")
    storage_key = models.CharField(max_length=200)
    digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)
    replaced = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="Null for the shipped model.",
    )

    class Meta:
        ordering = ("-number",)
        constraints = (models.UniqueConstraint(fields=("lot", "number"), name="version_in_lot"),)

    def __str__(self) -> str:
        return f"version {self.number}"
