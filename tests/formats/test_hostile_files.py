import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from occupancy.spreadsheets import write_csv
from occupancy.vision.errors import BadInput
from tests.formats.test_formats import IMAGE, read, workbook
from tests.support.lot import zipped
from training.formats import tables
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
    assert [row for _, row in tables.read_table(source, "a.csv", {"name": ("name",)})] == [
        {"name": name}
    ]
