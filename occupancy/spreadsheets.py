"""CSV that opens correctly in a spreadsheet."""

import csv
import io
from collections.abc import Iterable

ESCAPED_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def write_csv(rows: Iterable[Iterable[str | float | None]]) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(ESCAPED_STARTS) else c for c in row]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig")
