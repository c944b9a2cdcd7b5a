"""`benchmarks.everything` leaves nothing out, and survives what fails."""

from collections import defaultdict

from django.urls import resolve

from benchmarks.everything import commands, endpoints, label_files
from benchmarks.everything.measuring import Row, attempted, merged
from parkweb.cli import COMMANDS
from tests.access.test_routes import methods_of, routes
from training.formats.recognition import FORMATS


def test_every_route_is_timed():
    missing = {f"{m} {route}" for route, view in routes() for m in methods_of(view)}
    for call in [*endpoints.CALLS, *endpoints.REMOVALS, endpoints.Call("GET", "/api/v1/nothing/")]:
        route = resolve(call.path.partition("?")[0].format_map(defaultdict(int))).route
        missing.discard(f"{call.method} {route.removeprefix('^')}")
    assert not missing


def test_every_command_and_label_format_is_timed():
    assert COMMANDS.keys() - {"test"} == commands.TIMED
    readers = {each.__name__.rpartition(".")[2] for each in FORMATS}
    assert readers == {kind.split()[0] for kind in label_files.WRITERS}


def test_a_thing_that_failed_once_has_its_reason_and_no_figures():
    def fail(row):
        row.ms = 1
        raise ValueError("no such\nlot")

    runs = [Row("page", "/", ms=5), attempted(Row("page", "/"), fail), Row("job", "Retrain", ms=9)]
    assert [(row.ms, row.error) for row in merged(runs)] == [
        (0, "ValueError: no such lot"),
        (9, ""),
    ]
