"""A lot's state changes, summed up by day."""

from django.db import models

from occupancy.models.lots import Lot


class DayRollup(models.Model):
    """A UTC day in quarter hours, which add up to the days and hours of any time zone.

    The binary fields are packed arrays; `occupancy.history.tallies` describes them.
    """

    lot = models.ForeignKey(Lot, models.CASCADE, related_name="rollups", db_index=False)
    day = models.IntegerField(help_text="Days since 1970.")
    # Smallest first, as SQLite reads a row from its start.
    by_quarter = models.BinaryField()
    by_slot = models.BinaryField()
    closing = models.BinaryField()
    by_slot_and_quarter = models.BinaryField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("lot", "day"), name="one_rollup_a_day"),)

    def __str__(self) -> str:
        return f"day {self.day} of {self.lot_id}"


class RollupProgress(models.Model):
    lot = models.OneToOneField(
        Lot, models.CASCADE, primary_key=True, related_name="rollup_progress"
    )
    next_day = models.IntegerField(db_index=True, help_text="The first that is not rolled up.")
    last_change = models.BigIntegerField(
        default=0, help_text="The highest key among the changes that are rolled up."
    )
    events_from = models.DateTimeField(
        null=True, blank=True, help_text="Changes before this have been discarded."
    )
    turn = models.BigIntegerField(default=0, help_text="Counts writes, to make them conditional.")

    def __str__(self) -> str:
        return f"{self.lot_id} at day {self.next_day}"
