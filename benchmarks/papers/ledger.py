"""A study's rows, each saved as soon as it is measured, and the tables made of them."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from training.learning.scores import Confusion

RESULTS = Path(__file__).parents[1] / "results"
Cells = dict[str, Any]
"""By column. One whose name starts with an underscore is kept, but not shown."""


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def rows(self) -> list[dict[str, Any]]:
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        return [json.loads(line) for line in lines]

    def measure(self, table: str, name: str, cells: Callable[[], Cells]) -> None:
        """Adds the row, unless an earlier run did."""
        if name in self.table(table):
            return
        started = time.process_time()
        row: dict[str, Any] = {"table": table, "name": name, "cells": cells()}
        row["processor_s"] = round(time.process_time() - started)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            print(json.dumps(row), file=file)
        self.write_tables()
        print(f"{table}: {name}, {row['processor_s']} s", file=sys.stderr)

    def table(self, table: str) -> dict[str, Cells]:
        return {row["name"]: row["cells"] for row in self.rows if row["table"] == table}

    def write_tables(self) -> str:
        titles = dict.fromkeys(row["table"] for row in self.rows)
        text = "\n".join(f"## {title}\n\n{markdown(self.table(title))}" for title in titles)
        self._path.with_suffix(".md").write_text(text)
        return text


def score(confusion: Confusion) -> dict[str, Any]:
    summary = confusion.summary()
    return {key: summary[key] for key in ("errors", "total", "accuracy_interval", "f1")}


def markdown(rows: dict[str, Cells]) -> str:
    columns = list(dict.fromkeys(c for cells in rows.values() for c in cells if c[0] != "_"))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(_shown(cells.get(c, "")) for c in columns)] for name, cells in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _shown(cell: Any) -> str:
    if isinstance(cell, dict):
        high, low = (100 * (1 - end) for end in cell["accuracy_interval"])
        error = 100 * cell["errors"] / max(cell["total"], 1)
        return (
            f"{error:.1f}% ({low:.1f} to {high:.1f}) of {cell['total']:,}, F1 {cell['f1'] or 0:.3f}"
        )
    return f"{cell:.3g}" if isinstance(cell, float) else str(cell)
