"""Finds the header and rows in a CSV or xlsx file, however it was saved."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import openpyxl
from defusedxml import DefusedXmlException

from occupancy.spreadsheets import ESCAPED_STARTS
from occupancy.vision.errors import BadInput
from training.formats.files import MAX_FILE_BYTES, Files

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_ROWS = 500_000
_MAX_COLUMNS = 100
_HEADER_WITHIN = 30

Synonyms = Mapping[str, tuple[str, ...]]
Row = tuple[str, dict[str, str]]


def read_table(files: Files, name: str, columns: Synonyms, optional: str) -> Iterator[Row]:
    """Each filled row's place and its cells by column. `columns` lists names, likeliest first."""
    is_workbook = name.lower().endswith(".xlsx")
    required = columns.keys() - {optional}
    closest: dict[str, int] = {}
    found = False
    for where, table in _sheets(files, name) if is_workbook else _splits(files, name):
        rows = enumerate(([_text(cell) for cell in row] for row in table), 1)
        try:
            for _, header in islice(rows, _HEADER_WITHIN):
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
    rows: Iterator[tuple[int, list[str]]], where: str, header: list[str], places: dict[str, int]
) -> Iterator[Row]:
    for number, cells in rows:
        if number > MAX_ROWS:
            raise BadInput(f"the table has more than {MAX_ROWS:,} rows")
        row = {
            column: cells[place] if place < len(cells) else "" for column, place in places.items()
        }
        if any(row.values()) and cells != header:
            yield f"{where}, row {number}", row


def _places(header: list[str], columns: Synonyms) -> dict[str, int]:
    words = [re.sub(r"\(.*\)|[\W_]", "", cell[:80].lower()) for cell in header]
    places = {}
    for column, names in columns.items():
        if name := next((name for name in names if name in words), None):
            if words.count(name) > 1:
                raise BadInput(f"two columns are both named {header[words.index(name)]!r}")
            places[column] = words.index(name)
    return places


def _splits(files: Files, name: str) -> Iterator[tuple[str, Iterable[Iterable[object]]]]:
    """The file split by each usual separator; the right one is that which gives the header."""
    text = files.text(name)
    for separator in ",;\t|":
        yield (
            name,
            csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True),
        )


def _sheets(files: Files, name: str) -> Iterator[tuple[str, Iterable[Iterable[object]]]]:
    data = io.BytesIO(files.read(name))
    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(data).infolist()) > 2 * MAX_FILE_BYTES:
            raise BadInput(f"the workbook unpacks to more than {2 * MAX_FILE_BYTES >> 20} MB")
        for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some writers state them wrongly, which would hide rows.
            rows = sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True)
            yield f"{name}, {sheet.title}", list(islice(rows, MAX_ROWS + 1))
    except BadInput:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError, ValueError) as error:
        if isinstance(error.__cause__ or error, DefusedXmlException):
            raise BadInput("the workbook declares XML entities, which are not allowed") from None
        raise BadInput("the file is not an xlsx workbook, or it is damaged") from None


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else str(cell).strip()
    return text[1:] if text.startswith("'") and text[1:].startswith(ESCAPED_STARTS) else text
