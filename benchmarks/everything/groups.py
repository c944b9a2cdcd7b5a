"""The groups in the order that they run, and the check that they leave nothing out."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from django.urls import resolve

from benchmarks.everything import commands, endpoints, jobs, pages
from benchmarks.everything.label_files import WRITERS
from benchmarks.everything.measuring import Row
from benchmarks.everything.world import World
from parkweb.cli import COMMANDS
from tests.access.test_routes import methods_of, routes
from training.formats.recognition import FORMATS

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


def untimed() -> list[str]:
    """The routes, commands and label formats that have no case."""
    missing = {f"{m} {route}" for route, view in routes() for m in methods_of(view)}
    for call in endpoints.CALLS + endpoints.REMOVALS + endpoints.UNTIMED:
        route = resolve(call.path.partition("?")[0].format_map(defaultdict(int))).route
        missing.discard(f"{call.method} {route.removeprefix('^')}")
    missing |= COMMANDS.keys() - commands.TIMED - {"test"}
    readers = {str(vars(each)["__name__"]).rpartition(".")[2] for each in FORMATS}
    return sorted(missing | readers - {kind.split()[0] for kind in WRITERS})
