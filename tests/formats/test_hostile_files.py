import copy
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.spreadsheets import write_csv
from occupancy.vision.errors import BadInput
from tests.formats.test_formats import IMAGE, SAMPLES, read, workbook
from tests.support.lot import zipped
from tests.vision.test_geometry import json_values
from training.formats import files, tables
from training.formats.files import Files

ENTITIES = '<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'


@pytest.mark.parametrize(
    "path", ["../a.jpg", "/etc/a.jpg", "x/../../a.jpg", "C:\\a.jpg", "x\\..\\..\\a.jpg"]
)
def test_an_archive_with_an_unsafe_path_is_refused(path):
    with pytest.raises(BadInput, match="unsafe path"):
        read({path: IMAGE})


def test_xml_entities_are_refused_in_labels_and_workbooks():
    with zipfile.ZipFile(io.BytesIO(workbook(["frame", "slot", "state"]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/worksheets/sheet2.xml"] = ENTITIES.encode() + parts["xl/worksheets/sheet2.xml"]
    for upload in (
        {"a.xml": f"{ENTITIES}<annotations>&b;</annotations>"},
        {"a.xlsx": zipped(parts)},
    ):
        (problem,) = read(upload).problems
        assert "XML entities" in problem.message


def test_a_file_that_unpacks_past_the_limit_is_refused_unread():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("labels.csv", bytes(files.MAX_FILE_BYTES + 1))
    with pytest.raises(BadInput, match="larger than 64 MB"):
        Files.in_zip(buffer)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_FILES", "more than"),
        ("_MAX_INDEX_BYTES", "more than"),
        ("MAX_UNPACKED_BYTES", "unpacks to"),
    ],
)
def test_an_archive_past_a_limit_is_refused(monkeypatch, limit, cause):
    monkeypatch.setattr(files, limit, 1)
    with pytest.raises(BadInput, match=cause):
        read(SAMPLES["SPKL"])


def test_deep_nesting_is_refused():
    (problem,) = read({"a.json": '{"lots":' + "[" * 100_000}).problems
    assert "not valid JSON" in problem.message


@given(
    st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"]), min_size=1, max_size=12)
    | st.sampled_from(["=1+1", "'=x", "@a"])
)
def test_any_name_stays_text_in_a_csv_and_reads_back(name):
    data = write_csv([("name", "other"), (name, "x")])
    assert not data.decode("utf-8-sig").splitlines()[1].lstrip('"').startswith(("=", "+", "-", "@"))
    source = Files({"a.csv": lambda: io.BytesIO(data)})
    assert [row for _, row in tables.read_table(source, "a.csv", {"name": ("name",)}, "")] == [
        {"name": name}
    ]


def assert_read_or_refused_clearly(upload):
    try:
        dataset = read(upload)
    except BadInput as error:
        assert "no labels found" in str(error)
    else:
        assert all(problem.message for problem in dataset.problems)
        assert all(abs(x.outline).max() <= 1.5 for frame in dataset.frames for x in frame.labels)


@pytest.mark.parametrize("name", ["ACPDS", "COCO", "Label Studio JSON", "SPKL"])
@given(data=st.data())
def test_any_value_anywhere_in_a_json_format_is_read_or_reported(name, data):
    upload = holder = copy.deepcopy(SAMPLES[name])
    key = next(file for file in upload if file.endswith(".json"))
    for _ in range(data.draw(st.integers(1, 7))):
        if isinstance(inner := holder[key], dict | list) and inner:
            holder, key = (
                inner,
                data.draw(
                    st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner)))
                ),
            )
    holder[key] = data.draw(json_values)
    assert_read_or_refused_clearly(upload)


@pytest.mark.parametrize("name", ["PKLot", "CVAT XML", "CNR-EXT", "YOLO"])
@given(data=st.data())
def test_any_slip_in_a_text_format_is_read_or_reported(name, data):
    upload = dict(SAMPLES[name])
    file = data.draw(
        st.sampled_from([file for file, content in upload.items() if isinstance(content, str)])
    )
    at = data.draw(st.integers(0, len(upload[file])))
    upload[file] = (
        upload[file][:at]
        + data.draw(st.text('019-.e,;"<> \nx', max_size=4))
        + upload[file][at + 2 :]
    )
    assert_read_or_refused_clearly(upload)
