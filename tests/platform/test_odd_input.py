"""No value in any field may crash a view, or be stored in a way that crashes a later one."""

import pytest

from tests.platform.test_access import keys_in
from tests.support import lot

ODD = [None, True, -1, 10**19, 1e308, "nan", "", "\0", "x" * 5000, [], [[]], [{}], {"path": 5}]
BODIES = [
    ("patch", "", {"name": "N", "is_public": True, "debounce_s": 5}),
    ("post", "levels/", {"name": "N", "position": 1}),
    ("post", "members/", {"username": "site_admin", "role": "viewer"}),
    ("patch", "slots/{slot}/", {"id": "N", "kind": "ev", "level": 1, "plan_outline": None}),
    ("patch", "cameras/{camera}/", {"source": "folder", "config": {"path": "/x"}}),
    ("patch", "cameras/{camera}/", {"name": "N", "interval_s": 1}),
    ("post", "viewpoints/", {"camera": 1, "name": "N"}),
    ("put", "viewpoints/{viewpoint}/layout/", lot.layout() | {"area": None, "slot_width_m": 2}),
    ("post", "labels/answers/", {"answers": []}),
    ("put", "labels/budget/", {"budget_mb": 1}),
    ("patch", "training-frames/{frame}/", {"conditions": []}),
]


@pytest.mark.parametrize(("method", "path", "body"), BODIES)
def test_odd_values_are_accepted_or_refused_clearly(installed, client_of, method, path, body):
    client, url = client_of("site_admin"), f"{installed.api}/{path.format(**keys_in(installed))}"
    for odd in ODD:
        for sent in (odd, *(body | {field: odd} for field in body)):
            response = getattr(client, method)(url, sent, format="json")
            assert response.status_code < 300 or response.json()["code"] == "invalid", sent
    for listing in ("", "map/", "slots/", "cameras/"):
        assert client.get(f"{installed.api}/{listing}").status_code == 200
