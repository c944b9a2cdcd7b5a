"""A report's rows as CSV."""

from datetime import UTC, datetime
from operator import itemgetter

from occupancy.history.reports import Row
from occupancy.history.serializers import UseSerializer
from occupancy.spreadsheets import write_csv

_USE = tuple(UseSerializer().fields)
_COLUMNS = {
    "occupancy": ("start_local", "start_utc", *_USE, "peak_percent"),
    "heat-map": ("weekday", "hour", *_USE),
    "dwell": ("from_minutes", "to_minutes", "total_sessions"),
    "slots": ("id", "kind", "level_name", "is_archived", *_USE),
}


def report_csv(report: str, rows: list[Row]) -> bytes:
    if report == "occupancy":
        for row in rows:
            row["start_local"] = _plain(row["start"])
            row["start_utc"] = _plain(row["start"].astimezone(UTC))
    return write_csv([_COLUMNS[report], *map(itemgetter(*_COLUMNS[report]), rows)])


def _plain(at: datetime) -> str:
    """Spreadsheets take a time with an offset for text."""
    return at.isoformat(" ")[: len("2000-01-01 00:00:00")]
