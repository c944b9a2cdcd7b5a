"""Finds the header and rows in a CSV or xlsx file, however it was saved."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from defusedxml import DefusedXmlException

from occupancy.spreadsheets import ESCAPED_STARTS
from occupancy.vision.errors import BadInput
from training.formats.files import MAX_FILE_BYTES, Files
from training.formats.words import field_name
from training.formats.zips import open_zip, refusing_damage

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_ROWS = 500_000
_MAX_COLUMNS = 100
_HEADER_WITHIN = 30
_MAX_WORKBOOK_BYTES = 2 * MAX_FILE_BYTES
_NOT_A_WORKBOOK = "the file is not an xlsx workbook, or it is damaged"

Synonyms = Mapping[str, tuple[str, ...]]
Row = tuple[str, dict[str, str]]
Table = Iterable[Sequence[object]]


def read_table(
    files: Files, name: str, columns: Synonyms, optional: Iterable[str] = ()
) -> Iterator[Row]:
    """Each filled row's place and its cells by column. `columns` lists names, likeliest first."""
    is_workbook = name.lower().endswith(".xlsx")
    required = columns.keys() - set(optional)
    closest: dict[str, int] = {}
    found = False
    for where, table in _sheets(files, name) if is_workbook else _splits(files, name):
        rows = enumerate(table, 1)
        try:
            for _, cells in islice(rows, _HEADER_WITHIN):
                header = [_text(cell) for cell in cells[:_MAX_COLUMNS]]
                places = _places(header, columns)
                closest = max(closest, places, key=len)
                if places.keys() >= required:
                    found = True
                    yield from _body(rows, where, header, places)
                    break
        except csv.Error as error:
            raise BadInput(f"the file is not readable as CSV: {error}") from None
        if found and not is_workbook:
            return
    if not found:
        missing = " or ".join(column for column in columns if column in required - closest.keys())
        raise BadInput(
            f"no {missing} column found; the header row needs {', '.join(sorted(required))}"
        )


def _body(
    rows: Iterator[tuple[int, Sequence[object]]],
    where: str,
    header: list[str],
    places: dict[str, int],
) -> Iterator[Row]:
    titles = {column: header[place] for column, place in places.items()}
    for number, cells in rows:
        if number > MAX_ROWS:
            raise BadInput(f"the table has more than {MAX_ROWS:,} rows")
        row = {
            column: _text(cells[place]) if place < len(cells) else ""
            for column, place in places.items()
        }
        if any(row.values()) and row != titles:
            yield f"{where}, row {number}", row


def _places(header: list[str], columns: Synonyms) -> dict[str, int]:
    words = list(map(field_name, header))
    places = {}
    for column, names in columns.items():
        if name := next((name for name in names if name in words), None):
            if words.count(name) > 1:
                raise BadInput(f"two columns are both named {header[words.index(name)]!r}")
            places[column] = words.index(name)
    return places


def _splits(files: Files, name: str) -> Iterator[tuple[str, Table]]:
    """The file split by each usual separator; the right one is that which gives the header."""
    text = files.text(name)
    for separator in ",;\t|":
        yield (
            name,
            csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True),
        )


def _sheets(files: Files, name: str) -> Iterator[tuple[str, Table]]:
    import openpyxl  # Slow to import, and seldom needed.

    data = _unpacked(files.read(name))
    with _workbook_faults():
        sheets = openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets
    return ((f"{name}, {sheet.title}", _rows(sheet)) for sheet in sheets)


def _rows(sheet: Any) -> Table:
    with _workbook_faults():
        sheet.reset_dimensions()  # Some writers state them wrongly, which would hide rows.
        yield from sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True)


def _unpacked(workbook: bytes) -> io.BytesIO:
    """openpyxl reads parts whole, so it gets a copy in which each is the size that it claims."""
    with _workbook_faults():
        archive, entries = open_zip(io.BytesIO(workbook))
    if sum(entry.file_size for entry in entries) > _MAX_WORKBOOK_BYTES:
        raise BadInput(f"the workbook unpacks to more than {_MAX_WORKBOOK_BYTES >> 20} MB")
    with refusing_damage(_NOT_A_WORKBOOK), zipfile.ZipFile(data := io.BytesIO(), "w") as copy:
        for entry in entries:
            copy.writestr(entry.filename, archive.open(entry).read(entry.file_size))
    return data


@contextmanager
def _workbook_faults() -> Iterator[None]:
    try:
        yield
    except (LookupError, SyntaxError, OSError, ValueError, TypeError, ArithmeticError) as error:
        if isinstance(error.__cause__ or error, DefusedXmlException):
            raise BadInput("the workbook declares XML entities, which are not allowed") from None
        raise BadInput(_NOT_A_WORKBOOK) from None


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else str(cell).strip()
    return text[1:] if text.startswith("'") and text[1:].startswith(ESCAPED_STARTS) else text
