"""What is known of the ground that a viewpoint sees, and of the vehicles on it."""

from datetime import datetime
from typing import Any

from django.db import models

from occupancy.models.cameras import Viewpoint


class ViewCalibration(models.Model):
    viewpoint = models.OneToOneField(
        Viewpoint, models.CASCADE, primary_key=True, related_name="calibration"
    )
    hints = models.JSONField(default=dict, help_text="What an admin has measured or matched.")
    place = models.JSONField(
        null=True, blank=True, help_text="Where an admin put the camera on the plan."
    )

    result = models.JSONField(null=True, blank=True)
    basis = models.CharField(max_length=64, blank=True, help_text="A digest of what it came from.")
    calibrated_at = models.DateTimeField(null=True, blank=True)
    vehicles_tried = models.PositiveIntegerField(
        default=0, help_text="The most vehicles that it has been offered for refining."
    )

    def __str__(self) -> str:
        return f"calibration of {self.pk}"


class ViewSurvey(models.Model):
    """One row holds a whole frame's vehicles, as the viewpoint's holds its readings."""

    viewpoint = models.OneToOneField(
        Viewpoint, models.CASCADE, primary_key=True, related_name="survey"
    )
    surveyed_at = models.DateTimeField(help_text="When its frame arrived.")
    fresh_until = models.DateTimeField()
    basis = models.CharField(max_length=64, help_text="A digest of what its verdicts rest on.")
    vehicles = models.JSONField(default=list, help_text="As the dashboard draws them.")
    unjudged = models.JSONField(default=dict, help_text="By slot name: the reason.")
    tracks = models.JSONField(default=list)
    blocked = models.JSONField(default=list, help_text="Slot keys, confirmed by two surveys.")
    last_blocked = models.JSONField(default=list, help_text="Slot keys, by this survey alone.")
    odds = models.JSONField(
        default=dict, help_text="By slot key: the units' p_occupied, and the reading's at the time."
    )

    def __str__(self) -> str:
        return f"survey of {self.pk}"

    def described(self, names: dict[int, str], now: datetime) -> dict[str, Any]:
        """As both REST and the socket show it. `names` are by slot key."""
        return {
            "viewpoint": self.pk,
            "surveyed_at": self.surveyed_at,
            "fresh_for_s": round((self.fresh_until - now).total_seconds(), 1),
            "vehicles": self.vehicles,
            "unjudged": self.unjudged,
            "blocked": [names[key] for key in self.blocked if key in names],
        }
