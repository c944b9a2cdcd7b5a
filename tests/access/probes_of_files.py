"""Limits of the files that are read."""

import io
import json
import struct
import zipfile
import zlib

from occupancy.fetching.http_frames import first_jpeg
from occupancy.fetching.outcomes import CaptureFailed
from occupancy.vision.layout import load_layout
from occupancy.vision.model_file import ModelFile
from tests.access.probing import Probes, Refused
from tests.formats.test_formats import workbook
from tests.formats.test_fuzzing import small_model
from tests.support import lot
from training.formats import tables
from training.formats.dataset import Dataset
from training.formats.files import Files
from training.formats.recognition import read_dataset

PROBES = Probes()
MB = 2**20
WORKBOOK = workbook(["slot"], ["A1"])


def files_of(contents):
    return Files({name: lambda data=data: io.BytesIO(data) for name, data in contents.items()})


def rows_in(name, data):
    return sum(1 for _ in tables.read_table(files_of({name: data}), name, {"slot": ("slot",)}))


def index_of(sizes):
    """A zip's index alone, which is all that is read before its limits are judged."""
    entries = [
        struct.pack("<4s20xIH16x", b"PK\1\2", size, 6) + b"%06d" % number
        for number, size in enumerate(sizes)
    ]
    index = b"".join(entries)
    return io.BytesIO(index + struct.pack("<4s8xI6x", b"PK\5\6", len(index)))


def grown_to(size, archive):
    """With one more entry, which claims to make up that size."""
    with zipfile.ZipFile(buffer := io.BytesIO(archive), "a") as opened:
        lacking = size - sum(entry.file_size for entry in opened.infolist())
        opened.writestr("padding", b"")
        opened.getinfo("padding").file_size = lacking
    return buffer.getvalue()


def workbook_with_bomb(size):
    """Its list of parts claims to be short."""
    packer = zlib.compressobj(wbits=-15)
    megabyte = packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", megabyte * (size // MB) + packer.flush())
        (entry,) = archive.infolist()
        entry.compress_type, entry.file_size, entry.CRC = zipfile.ZIP_DEFLATED, 1, zlib.crc32(b"\0")
    return buffer.getvalue()


@PROBES.of("A zip: Files", "more than 200,000 files")
def _(count):
    assert len(Files.in_zip(index_of([0] * count)).names) == count


@PROBES.of("A zip: Size unpacked", "unpacks to more than 8 GB")
def _(size):
    Files.in_zip(index_of([64 * MB] * (size // (64 * MB)) + [size % (64 * MB)]))


@PROBES.of("A zip: Size of each file", "a.csv is larger than 64 MB")
def _(size):
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        zipped.writestr("a.csv", bytes(size))
    assert len(Files.in_zip(file).read("a.csv")) == size


@PROBES.of("An upload: Wrong rows", "more than 500,000 rows are wrong, first row: 'x' is missing")
def _(count):
    with (dataset := Dataset("COCO")).row("row"):
        raise KeyError("x")
    dataset.problems *= count - 1
    with dataset.row("file"), dataset.row("row"):
        raise KeyError("x")


@PROBES.of("A spreadsheet: Rows", "more than 500,000 rows")
def _(count):
    assert rows_in("a.csv", b"slot\n" + b"1\n" * (count - 1)) == count - 1


@PROBES.of("A spreadsheet: Row of the header", "no slot column")
def _(number):
    assert rows_in("a.csv", b"title\n" * (number - 1) + b"slot\n1") == 1


@PROBES.of("A spreadsheet: Columns", "no slot column")
def _(count):
    assert rows_in("a.csv", b"," * (count - 1) + b"slot\n" + b"," * (count - 1) + b"1") == 1


@PROBES.of("A spreadsheet: Size of an xlsx unpacked", "unpacks to more than 128 MB")
def _(size):
    assert rows_in("a.xlsx", grown_to(size, WORKBOOK)) == 1


@PROBES.of("An XML file: Depth", "nested more than 32 deep")
def _(depth):
    files_of({"a.xml": b"<a>" * depth + b"</a>" * depth}).xml("a.xml")


@PROBES.of("A YOLO class list: Characters of YAML", "too long for a list of classes")
def _(count):
    contents = {"a.yaml": b"names: [free] #".ljust(count), "a.txt": b"0 .5 .5 .2 .2", "a.jpg": b""}
    for problem in read_dataset(files_of(contents)).problems:
        raise Refused(problem)


@PROBES.of("A model file: Size unpacked", "unpacks to more than 1024 MB")
def _(size):
    ModelFile.from_bytes(grown_to(size, small_model()))


@PROBES.of("A layout: Size of its file", "at most 8 MB")
def _(size, tmp_path):
    (path := tmp_path / "layout.json").write_text(json.dumps(lot.layout()).ljust(size))
    load_layout(path)


@PROBES.of("A capture: Headers in an MJPEG picture", "headers and no picture")
def _(count):
    picture = b"\xff\xd8" + b"\xff\xfe\0\2" * (count - 1) + b"\xff\xda\0\2\xff\xd9"
    try:
        assert first_jpeg([picture]) == picture
    except CaptureFailed as error:
        raise Refused(error) from None
