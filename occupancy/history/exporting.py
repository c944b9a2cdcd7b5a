"""A report's rows as CSV."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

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
    def lines() -> Iterator[Any]:
        yield (columns := _COLUMNS[report])
        for row in rows:
            if start := row.get("start"):
                row |= {"start_local": _plain(start), "start_utc": _plain(start.astimezone(UTC))}
            yield [row[column] for column in columns]

    return write_csv(lines())


def _plain(at: datetime) -> str:
    """Spreadsheets take a time with an offset for text."""
    return at.isoformat(" ")[: len("2000-01-01 00:00:00")]
