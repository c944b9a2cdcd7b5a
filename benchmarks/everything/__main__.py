"""Times every command, endpoint, page, import, export, job and chore, at two sizes. Needs Linux."""

import csv
import sys
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, fields
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.everything.measuring import Row, gathered
from benchmarks.everything.running import measure

_PARTS = "pages", "requests", "jobs", "training", "commands", "imports", "chores"
_PROMPT_MS, _SLOWEST = 300, 10
# What a row may exceed the growth of its job by, since timings vary.
_SLACK, _NOISE_MS = 1.5, 15


def report(results: dict[int, list[Row]]) -> None:
    small, large = min(results), max(results)
    larger = {(row.group, row.name): row for row in results[large] if large > small}
    rows = sorted(results[small], key=lambda row: -row.ms)

    def outgrows(row: Row) -> bool:
        allowed_ms = _SLACK * row.ms * (large / small if row.grows else 1) + _NOISE_MS
        return not row.error and larger.get((row.group, row.name), row).ms > allowed_ms

    def cells(row: Row) -> list[str]:
        other = larger.get((row.group, row.name))
        figures = row.ms, other and other.ms, row.peak_mb, other and other.peak_mb
        return [f"{row.group}: `{row.name}`", *(f"{n:,.0f}" if n else "" for n in figures)]

    awaited = [row for row in rows if row.group in ("request", "page")]
    for title, chosen in {
        "Baselines": [row for row in rows if "baseline" in row.name],
        "The slowest": rows[:_SLOWEST],
        "The slowest pages and requests": awaited[:_SLOWEST],
        f"Pages and requests over {_PROMPT_MS} ms": [r for r in awaited if r.ms > _PROMPT_MS],
        "So slow only the first time": [r for r in awaited if r.first_ms > _PROMPT_MS >= r.ms],
        "Growing more than their job": list(filter(outgrows, rows)),
    }.items():
        head = f"{title} ({len(chosen)})", "ms", f"At size {large}", "Peak MB", f"At size {large}"
        print_table(head, map(cells, chosen))
    failed = [(size, r.name, r.error) for size, of in results.items() for r in of if r.error]
    print_table(("Size", f"Failed ({len(failed)})", "Why"), failed)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds pklot/")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, choices=range(1, 11), default=[1, 10])
    parser.add_argument("--mode", choices=("embedded", "production"), default="embedded")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", type=Path, default=Path("everything.csv"), help="gets every row")
    options, results = parser.parse_args(), {}
    with options.csv.open("w") as file, ProcessPoolExecutor(1, max_tasks_per_child=1) as apart:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["size", *(field.name for field in fields(Row))])
        for size in options.sizes:
            results[size] = gathered(f"size {size}", apart.submit(measure, options, size).result)
            for row in map(astuple, results[size]):
                table.writerow([size, *(round(c, 1) if type(c) is float else c for c in row)])
            file.flush()
    report(results)
    sys.exit(any(row.error for rows in results.values() for row in rows))


if __name__ == "__main__":
    main()
