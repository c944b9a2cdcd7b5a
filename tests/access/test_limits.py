"""Tries each row of docs/limits.md at its number and one past it, with memory capped."""

import re
from pathlib import Path

import pytest

from occupancy.vision.errors import BadInput
from tests.access import probes_of_files, probes_of_requests, probes_of_traffic
from tests.access.probing import SPARE_BYTES, Refused, capped_memory
from tests.access.rules import LAYOUT_FILE, Form
from tests.access.world import call, client_for, person

PROBES = probes_of_files.PROBES | probes_of_requests.PROBES | probes_of_traffic.PROBES
_UNITS = {"": 1, " KB": 2**10, " MB": 2**20, " GB": 2**30}
_ROWS = re.findall(
    r"^\| (.+?) \| (.+?) \| ([\d,]+)( .B|) \|", Path("docs/limits.md").read_text(), re.MULTILINE
)
LIMITS = {f"{of}: {what}": int(n.replace(",", "")) * _UNITS[unit] for of, what, n, unit in _ROWS}


def test_the_cap_holds_and_every_limit_has_a_probe():
    with capped_memory(), pytest.raises(MemoryError):
        bytes(2 * SPARE_BYTES)
    assert LIMITS.keys() == PROBES.keys()


@pytest.mark.parametrize("name", LIMITS)
def test_at_and_past_the_limit(name, request):
    probe, cause = PROBES[name]
    wanted = probe.__code__.co_varnames[1 : probe.__code__.co_argcount]
    fixtures = [request.getfixturevalue(fixture) for fixture in wanted]
    with capped_memory():
        with pytest.raises((Refused, BadInput), match=cause):
            probe(LIMITS[name] + 1, *fixtures)
        probe(LIMITS[name], *fixtures)


@pytest.mark.parametrize(
    ("method", "path", "around"),
    [
        ("POST", "slots/close/", b'{"slots": %b}'),
        ("PATCH", "viewpoints/{view}/drawing/", b'{"base": {"slots": %b}, "draft": {}}'),
        ("PATCH", "levels/{level}/plan/", b'{"slots": %b}'),
        ("PUT", "viewpoints/{view}/layout/", b'{"slots": %b}'),
    ],
)
def test_a_body_of_a_million_faults_takes_little_memory(installed, admin, method, path, around):
    url = path.format(view=installed.viewpoint.pk, level=installed.lot.first_level().pk)
    body = around % (b"[" + b"{}," * 10**6 + b"{}]")
    with capped_memory():
        answer = call(
            admin, method, f"{installed.api}/{url}", body, content_type="application/json"
        )
    assert answer.status_code == 400


@pytest.mark.parametrize("path", ["imports/", "viewpoints/1/layout/convert/", "cameras/1/video/"])
def test_a_browsers_form_is_judged_by_its_length_before_it_is_read(installed, path):
    """Its CSRF token is sought in it before anyone's role is known."""
    browser, form = client_for(person("outsider")), Form(files=LAYOUT_FILE)
    answer = call(browser, "POST", f"{installed.api}/{path}", form, CONTENT_LENGTH=str(2**40))
    assert answer.status_code == 413


def test_a_workbook_that_lies_about_its_size_is_not_unpacked():
    data = probes_of_files.workbook_with_bomb(SPARE_BYTES + 2**27)
    with capped_memory(), pytest.raises(BadInput, match="not an xlsx workbook, or it is damaged"):
        probes_of_files.rows_in("a.xlsx", data)
