"""Every format describes the same two slots in a 200x100 frame."""

import io
import json

import numpy as np
import openpyxl
import pytest

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import encode_jpeg
from occupancy.vision.outlines import WHOLE_FRAME, box_outline, overlap
from tests.support.lot import zipped
from tests.support.needs import real_data
from training.formats import coco, sheets
from training.formats.files import Files
from training.formats.recognition import load_dataset, read_dataset

IMAGE = encode_jpeg(np.zeros((100, 200, 3), np.uint8))
FREE, TAKEN = box_outline(0.1, 0.2, 0.3, 0.6), box_outline(0.5, 0.2, 0.9, 0.6)
FREE_PX = (FREE * (200, 100)).tolist()
TAKEN_PX = (TAKEN * (200, 100)).tolist()
POINTS = "".join(f'<Point x="{x}" y="{y}"/>' for x, y in FREE_PX)
STUDIO_SIZE = {"original_width": 200, "original_height": 100}
STUDIO_POLYGON = {"points": (FREE * 100).tolist(), "polygonlabels": ["Empty"]}
STUDIO_BOX = {
    "x": 90,
    "y": 20,
    "width": 20,
    "height": 80,
    "rotation": 90,
    "rectanglelabels": ["Car"],
}
SAMPLES = {
    "PKLot": {
        "Sunny/a.jpg": IMAGE,
        "Rainy/a.jpg": IMAGE,
        "Sunny/a.xml": '<parking id="x">'
        f'<space id="1" occupied="0"><contour>{POINTS}</contour></space>'
        '<space id="2" occupied="1"><rotatedRect><center x="140" y="40"/><size w="40" h="80"/>'
        '<angle d="-90"/></rotatedRect></space></parking>',
    },
    "CVAT XML": {
        "images/a.jpg": IMAGE,
        "annotations.xml": '<annotations><image name="a.jpg" width="200" height="100">'
        '<polygon label="free_parking_space" points="20,20;60,20;60,60;20,60"/>'
        '<box label="not_free_parking_space" xtl="100" ytl="20" xbr="180" ybr="60"/>'
        "</image></annotations>",
    },
    "CNR-EXT": {
        "FULL/SUNNY/2015-11-12/camera1/2015-11-12_0709.jpg": IMAGE,
        "FULL/SUNNY/2015-11-12/camera2/2015-11-12_0709.jpg": IMAGE,
        "camera1.csv": "SlotId,X,Y,W,H\n7,259,389,518,778\n8,1296,389,1037,778",
        "LABELS/camera1.txt": "x/S_2015-11-12_07.09_C01_7.jpg 0\n"
        "x/S_2015-11-12_07.09_C01_8.jpg 1\n",
    },
    "ACPDS": {
        "images/a.JPG": IMAGE,
        "annotations.json": {
            "train": {
                "file_names": ["a.JPG"],
                "rois_list": [[FREE.tolist(), TAKEN.tolist()]],
                "occupancy_list": [[False, True]],
            }
        },
    },
    "COCO": {
        "train/a_jpg.rf.0123abcd.jpg": IMAGE,
        "train/_annotations.coco.json": {
            "images": [{"id": 5, "file_name": "a.jpg", "width": 200, "height": 100}],
            "categories": [
                {"id": 0, "name": "spaces"},
                {"id": 1, "name": "space-empty"},
                {"id": 2, "name": "space-occupied"},
            ],
            "annotations": [
                {"image_id": 5, "category_id": 1, "segmentation": [np.ravel(FREE_PX).tolist()]},
                {"image_id": 5, "category_id": 2, "segmentation": [], "bbox": [100, 20, 80, 40]},
            ],
        },
    },
    "Label Studio JSON": {
        "a b.jpg": IMAGE,
        "project.json": [
            {
                "data": {"image": "/data/upload/3/1a2b3c4d-a%20b.jpg"},
                "annotations": [
                    {"result": [{"value": STUDIO_POLYGON}, {"value": STUDIO_BOX, **STUDIO_SIZE}]},
                    {"result": [], "was_cancelled": True},
                ],
            }
        ],
    },
    "Label Studio JSON (MIN)": {
        "a.jpg": IMAGE,
        "min.json": [
            {
                "image": "/data/local-files/?d=lot/a.jpg",
                "label": [STUDIO_POLYGON, STUDIO_BOX | STUDIO_SIZE],
            }
        ],
    },
    "SPKL": {
        "images/a.jpg": IMAGE,
        "int_markup/a.json": {
            "lots": [{"coordinates": FREE_PX, "label": 0}, {"coordinates": TAKEN_PX, "label": 1}]
        },
    },
    "YOLO": {
        "images/train/a.jpg": IMAGE,
        "images/val/a.jpg": IMAGE,
        "data.yaml": "names:\n  0: occupied\n  1: vacant\n",
        "labels/val/a.txt": "1 0.1 0.2 0.3 0.2 0.3 0.6 0.1 0.6\n\n0 0.7 0.4 0.4 0.4\n",
    },
}
SAMPLES["YOLO (Darknet)"] = {
    "a.jpg": IMAGE,
    "obj.names": "Busy\nFree",
    "a.txt": SAMPLES["YOLO"]["labels/val/a.txt"],
}


def read(files):
    packed = {name: c if isinstance(c, str | bytes) else json.dumps(c) for name, c in files.items()}
    return read_dataset(Files.in_zip(io.BytesIO(zipped(packed))))


def assert_has_the_two_slots(dataset):
    (frame,) = dataset.frames
    assert [label.occupied for label in frame.labels] == [False, True]
    assert (
        min(
            overlap(label.outline, box)
            for label, box in zip(frame.labels, (FREE, TAKEN), strict=True)
        )
        > 0.99
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_recognised_and_read(name):
    dataset = read(SAMPLES[name] | {"__MACOSX/._a.xml": b"\0", "README.txt": "Labels for a lot"})
    assert (dataset.format, dataset.problems) == (name.split(" (")[0], [])
    assert_has_the_two_slots(dataset)


def test_labels_find_the_image_in_their_own_folder():
    found = [read(SAMPLES[name]).frames[0] for name in ("PKLot", "YOLO", "CNR-EXT")]
    assert [frame.name.split("/")[-2] for frame in found] == ["Sunny", "val", "camera1"]
    assert (found[0].conditions, str(found[2].taken_at)) == (("sunny",), "2015-11-12 07:09:00")


def test_crops_take_their_state_from_their_folder():
    dataset = read({"Busy/0/a.jpg": IMAGE, "set/Free/b.png": IMAGE, "c.jpg": IMAGE})
    assert [(f.is_crop, f.labels[0].occupied) for f in dataset.frames] == [
        (True, True),
        (True, False),
    ]
    assert dataset.frames[0].labels[0].outline is WHOLE_FRAME
    assert [problem.where for problem in dataset.problems] == ["c.jpg"]


@pytest.mark.parametrize("writer", [coco, sheets])
def test_what_is_written_reads_back(writer):
    frames = read(SAMPLES["PKLot"]).frames
    again = read({frames[0].name: IMAGE, writer.FILE_NAME: writer.write(frames)})
    assert_has_the_two_slots(again)
    assert [label.slot for label in again.frames[0].labels] == ["1", "2"]


def test_one_bad_row_or_file_costs_no_other():
    files = SAMPLES["SPKL"] | {
        "int_markup/broken.json": '{"lots": [',
        "int_markup/lost.json": {"lots": []},
    }
    files["int_markup/a.json"] = {
        "lots": [*files["int_markup/a.json"]["lots"], {"coordinates": [[1, 2]]}, {"label": 1}, 7]
    }
    dataset = read(files)
    assert_has_the_two_slots(dataset)
    expected = [
        "slot 4: 'coordinates' is missing",
        "slot 5",
        "slot 3: an outline has 3",
        "not valid JSON",
        "no image named 'lost'",
    ]
    assert all(
        part in str(problem) for part, problem in zip(expected, dataset.problems, strict=True)
    )


def test_what_would_have_to_be_guessed_is_reported():
    unnamed = read({"a.jpg": IMAGE, "a.txt": "0 0.5 0.5 0.2 0.2"})
    twice = read(
        {"x/a.jpg": IMAGE, "y/a.jpg": IMAGE, "labels.csv": "frame,slot,state\na.jpg,1,free"}
    )
    assert (unnamed.frames, twice.frames) == ([], [])
    assert "which class is free" in unnamed.problems[0].message
    assert "could be x/a.jpg or y/a.jpg" in twice.problems[0].message
    with pytest.raises(BadInput, match="no labels found"):
        read({"a.jpg": IMAGE})


def workbook(*rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Labels")
    for row in rows:
        sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "frame,slot,state\na.jpg,1,free\na.jpg,2,occupied"),
        (
            "a.CSV",
            "\ufeffsep=;\r\nNorth lot, March\r\n\r\n"
            "Slot ID;File name;Status\r\n1;A.JPG;Vacant\r\n;;\r\n2;a;TAKEN\r\n",
        ),
        (
            "a.tsv",
            "id\timage\tbay\tOccupied?\n9\tC:\\frames\\a.jpg\t1\tNo\n"
            "id\timage\tbay\tOccupied?\n8\ta.jpg\t2\t1.0",
        ),
        (
            "a.csv",
            '"frame", "slot", "state"\r "a.jpg", "1", " not occupied "\r"a.jpg","2","In use"',
        ),
        (
            "a.xlsx",
            workbook(
                ["Survey"],
                [],
                [None, "Frame", "Slot", "Occupied"],
                [None, "a.jpg", 1.0, False],
                [None, "a.jpg", 2, True],
            ),
        ),
    ],
    ids=range(5),
)
def test_spreadsheets_read_alike_however_they_were_saved(name, content):
    dataset = read({"a.jpg": IMAGE, name: content})
    assert dataset.problems == []
    assert [(label.slot, label.occupied) for label in dataset.frames[0].labels] == [
        ("1", False),
        ("2", True),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("frame,slot,state\na.jpg,1,maybe", "row 2: 'maybe' is not a state"),
        ("frame,slot,state\n", "holds no labels"),
        ("frame,slot,free\na.jpg,1,1", "no state column"),
        ("frame,slot,state,state\na.jpg,1,1,0", "two columns"),
        ("frame,slot,state\na.jpg,Café,1".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_spreadsheet_that_cannot_be_read_says_why(content, cause):
    (problem,) = read({"a.jpg": IMAGE, "a.csv": content}).problems
    assert cause in str(problem)


@pytest.mark.parametrize(
    ("name", "frames", "labels", "problems"),
    [
        ("acpds", 266, 9746, 0),
        ("pklot", 267, 10653, 0),
        ("cnr-ext", 109, 2404, 0),
        ("cnr-ext-patches.zip", 5600, 5600, 0),
        ("aerial", 20, 605, 0),
    ],
)
def test_the_public_data_sets_read_whole(name, frames, labels, problems):
    dataset = load_dataset(real_data(name))
    found = (
        len(dataset.frames),
        sum(len(frame.known) for frame in dataset.frames),
        len(dataset.problems),
    )
    assert found == (frames, labels, problems)
