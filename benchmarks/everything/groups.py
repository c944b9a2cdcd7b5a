"""The groups in the order that they run, each with the name that `--only` takes."""

from collections.abc import Callable, Iterable

from benchmarks.everything import commands, endpoints, jobs, pages
from benchmarks.everything.measuring import Row
from benchmarks.everything.world import World

Group = Callable[[World], Iterable[Row]]

GROUPS: list[tuple[str, Group]] = [
    ("pages", pages.pages),
    ("requests", endpoints.requests),
    ("jobs", jobs.background),
    ("training", jobs.retraining),
    ("training", commands.adapting),
    ("commands", commands.commands),
    ("imports", jobs.imports),
    ("chores", jobs.chores),
    ("requests", endpoints.removals),
]
