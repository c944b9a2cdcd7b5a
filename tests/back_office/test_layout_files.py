import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from occupancy.vision.frames import encode_jpeg
from tests.support import lot

CORNERS = [[0.1, 0.2], [0.3, 0.2], [0.3, 0.5], [0.1, 0.5]]
PIXELS = np.multiply(CORNERS, (lot.WIDTH, lot.HEIGHT)).round().tolist()
_POINTS = "".join(f'<point x="{x}" y="{y}"/>' for x, y in PIXELS)
_CVAT = '<polygon label="bay" points="{}"/>'.format(";".join(f"{x},{y}" for x, y in PIXELS))
_REGION = {"points": np.multiply(CORNERS, 100).tolist(), "polygonlabels": ["slot"]}
_SPLIT = {"file_names": ["a.jpg"], "rois_list": [[CORNERS]], "occupancy_list": [[True]]}
FILES = {
    "Parkweb": ("a.json", {"slots": [{"id": 7, "polygon": CORNERS}]}),
    "Ultralytics": ("bounding_boxes.json", [{"points": PIXELS}]),
    "PKLot": ("a.xml", f'<parking><space id="7"><contour>{_POINTS}</contour></space></parking>'),
    "CVAT XML": (
        "a.xml",
        f'<annotations><image name="a.jpg" width="800" height="600">{_CVAT}</image></annotations>',
    ),
    "Label Studio JSON": ("a.json", [{"image": "/data/a.jpg", "label": [_REGION]}]),
    "SPKL": ("a.json", {"lots": [{"coordinates": PIXELS, "label": 1}]}),
    "ACPDS": ("a.json", {"train": _SPLIT}),
    "YOLO": ("a.txt", "3 0.2 0.35 0.2 0.3"),
    "CNR-EXT": ("camera1.csv", "SlotId,X,Y,W,H\n7,259.2,388.8,518.4,583.2"),
    "CSV or xlsx": ("a.csv", f'frame,slot,state,outline\na.jpg,7,free,"{CORNERS}"'),
}


@pytest.fixture
def url(installed):
    installed.show(lot.frame())
    return f"{installed.api}/viewpoints/{installed.viewpoint.pk}/layout"


@pytest.fixture
def convert(url, admin):
    def send(*files):
        uploads = []
        for name, content in files:
            text = json.dumps(content) if isinstance(content, dict | list) else content
            uploads += [SimpleUploadedFile(name, text.encode() if isinstance(text, str) else text)]
        return admin.post(f"{url}/convert/", {"files": uploads}).json()

    return send


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_its_outlines_without_a_picture(convert, kind):
    found = convert(FILES[kind])
    assert (found["format"], found["notes"]) == (kind, [])
    assert np.array(found["slots"][0]["polygon"]) == pytest.approx(np.array(CORNERS))


def test_pixels_are_those_of_a_picture_that_comes_along(convert):
    picture = "a.jpg", encode_jpeg(np.zeros((1200, 1600), np.uint8))
    (slot,) = convert(FILES["Ultralytics"], picture)["slots"]
    assert np.array(slot["polygon"]) == pytest.approx(np.array(CORNERS) / 2)


@pytest.mark.parametrize("kind", ["parkweb", "ultralytics", "coco"])
def test_an_exported_layout_imports_again(url, admin, convert, kind):
    exported = b"".join(admin.get(f"{url}/export/?kind={kind}").streaming_content)
    slots = convert(("layout.json", exported))["slots"]
    polygons = np.array([slot["polygon"] for slot in slots])
    assert polygons == pytest.approx(np.array(lot.OUTLINES.polygons), abs=1e-3)
    assert [slot["id"] for slot in slots] == ([""] * 12 if kind == "ultralytics" else lot.NAMES)


def test_bad_outlines_are_repaired_or_named_and_cost_no_other(convert):
    polygons = {
        "Good": CORNERS,
        "Bow": [CORNERS[index] for index in (0, 1, 3, 2)],
        "Flat": [[0, 0], [0.1, 0.1], [0.2, 0.2]],
    }
    slots = [{"id": name, "polygon": polygon} for name, polygon in polygons.items()]
    found = convert(("a.json", {"slots": [*slots, slots[0], 5], "no_parking": [CORNERS]}))
    assert ([s["id"] for s in found["slots"]], found["no_parking"]) == (
        ["Good", "Bow", ""],
        [CORNERS],
    )
    assert sorted(found["notes"]) == [
        "slot 5: this is not laid out as Parkweb expects",
        "slot Bow: its outline was repaired",
        "slot Flat: the outline encloses no area",
        "slot Good: its name is taken or unfit",
    ]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (("a.json", '{"slots": ['), "not valid JSON"),
        (("a.txt", "hello"), "not a layout"),
        (("a.csv", "frame,slot,state\na.jpg,A1,free"), "no outlines"),
        (("a.json", [{"points": CORNERS}] * 5001), "at most 5,000"),
        (("a.json", bytes(17 << 20)), "at most 16 MB"),
    ],
    ids=range(5),
)
def test_a_file_without_a_layout_is_refused_with_the_cause(convert, file, cause):
    assert cause in convert(file)["detail"]
