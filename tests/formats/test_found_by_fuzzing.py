"""Damage, and other ways of saving a file, that a reader once got wrong."""

import io
import json
import struct
import zipfile

import pytest

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import inspect_frame
from tests.formats.test_formats import FREE, IMAGE, SAMPLES, assert_has_the_two_slots, read
from tests.formats.test_fuzzing import DAIR, KITTI, LABELS, as_bytes, read_archive
from tests.support.lot import write_files, zipped
from training.formats.files import Files
from training.formats.kitti import read_boxes
from training.formats.layouts import read_layout

ARCHIVE = zipped({"free/a.jpg": IMAGE})
INDEX, END = ARCHIVE.rindex(b"PK\1\2"), ARCHIVE.rindex(b"PK\5\6")
WORKBOOK = LABELS["xlsx"]["a.xlsx"]
BOXES = SAMPLES["CNR-EXT"]["camera1.csv"]


def patched(data, at, piece):
    return data[:at] + piece + data[at + len(piece) :]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (patched(ARCHIVE, INDEX + 46, b"\0"), "index is damaged"),
        (patched(ARCHIVE, END + 16, struct.pack("<I", 2**30)), "index is damaged"),
        (patched(ARCHIVE, INDEX + 10, bytes([zipfile.ZIP_BZIP2])), "not compressed with Deflate"),
        (patched(ARCHIVE, INDEX + 10, bytes([zipfile.ZIP_LZMA])), "not compressed with Deflate"),
        (patched(ARCHIVE, 100, b"damage"), "free/a.jpg is damaged"),
    ],
    ids=["an empty name", "an offset before the start", "bzip2", "LZMA", "a wrong checksum"],
)
def test_a_damaged_archive_is_refused(data, cause):
    with pytest.raises(BadInput, match=cause):
        read_archive(data)


@pytest.mark.parametrize(
    "data",
    [patched(WORKBOOK, 46, b"\xff" * 4), patched(WORKBOOK, WORKBOOK.index(b"PK\1\2") + 6, b"\x5b")],
    ids=["a broken stream", "an unknown version"],
)
def test_a_damaged_workbook_is_reported(data):
    (problem,) = read({"a.xlsx": data}).problems
    assert "not an xlsx workbook, or it is damaged" in problem.message


def test_a_frame_whose_exif_is_cut_short_is_refused():
    with pytest.raises(BadInput, match="not a JPEG"):
        inspect_frame(IMAGE[:2] + b"\xff\xe1\0\x0dExif\0\0MM\0*\0" + IMAGE[2:])


def test_a_problem_quotes_little_and_nothing_that_the_database_refuses():
    document = {"categories": [], "annotations": [], "images": [{"file_name": "\0" * 10_000}]}
    (problem,) = read({"a.json": document}).problems
    assert "\0" not in str(problem) and len(str(problem)) < 1000


def test_xml_in_an_encoding_that_cannot_be_read_says_so():
    text = b'<?xml version="1.0" encoding="Shift_JIS"?><parking/>'
    with pytest.raises(BadInput, match="not valid XML"):
        Files({"a.xml": lambda: io.BytesIO(text)}).xml("a.xml")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("sample", "sound", "damaged"),
    [(KITTI, b"700 50", b"1e999 50"), (KITTI, b"1.5", b"nan"), (DAIR, b"700,", b"9" * 30 + b",")],
)
def test_3d_boxes_need_real_numbers(tmp_path, sample, sound, damaged):
    files = {name: as_bytes(content) for name, content in sample.items()}
    changed = {n: c if c == IMAGE else c.replace(sound, damaged) for n, c in files.items()}
    with pytest.raises(BadInput, match="too large, or not a number"):
        read_boxes(write_files(tmp_path, changed))


def layout_in(name, text):
    return read_layout({name: text.encode()}, (200, 100))


def test_a_slot_keeps_any_name_that_can_be_saved_and_null_is_none():
    names = [None, {"a": 1}, 7, "👩\u200d🔧", "a\0"]
    slots = [{"id": name, "polygon": FREE.tolist()} for name in names]
    found = layout_in("a.json", json.dumps({"slots": slots, "slot_width_m": "2.40"}))
    assert [slot.slot for slot in found.slots] == ["", "", "7", "👩\u200d🔧", ""]
    assert found.notes[0].startswith("Its slot_width_m is 2.4;")


@pytest.mark.parametrize(
    "text",
    [
        "Camera 1\r\n\r\n" + BOXES.lower().replace(",", "; ") + "\n;;;;\n  \n",
        BOXES.replace("7,", "7.0,", 1).replace("SlotId", "Slot ID"),
    ],
)
def test_cnr_boxes_read_alike_from_a_spreadsheet(text):
    found, plain = layout_in("camera1.CSV", text), layout_in("camera1.csv", BOXES)
    assert [(s.slot, s.outline.tolist()) for s in found.slots] == [
        (s.slot, s.outline.tolist()) for s in plain.slots
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Total,1555,778,1555,1556", "row 4: 'Total' is not a slot's number"),
        ("9,n/a,1,1,1", "row 4: X, Y, W and H must be numbers"),
        ("9,1.296,1,1,1", "row 4: write 1.296 without a separator"),
        ("9," + "1" * 200_000, "not readable as CSV"),
    ],
    ids=["a total", "a word", "thousands", "a huge cell"],
)
def test_a_cnr_row_that_is_no_box_is_named(row, cause):
    with pytest.raises(BadInput, match=cause):
        layout_in("camera1.csv", f"{BOXES}\n{row}")


@pytest.mark.parametrize("name", ["COCO", "Label Studio JSON"])
def test_numbers_may_be_stored_as_text(name):
    files = {
        file: c if c == IMAGE else json.loads(json.dumps(c), parse_int=str, parse_float=str)
        for file, c in SAMPLES[name].items()
    }
    assert_has_the_two_slots(read(files))
