"""Small files that would unpack into large ones are refused before they take the memory."""

import gzip
import io
import json
import zipfile

import pyarrow as pa
import pytest

from netlasso.limits import limits
from tests.tables.files import GRAPH_WRITERS, feature, geojson, parquet, problem, read, read_graph, xlsx

MEGABYTE = 10**6
LONG = "x" * 30_000


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    for name, value in {"max_unpacked_bytes": MEGABYTE, "max_columns": 200, "max_nesting": 8}.items():
        monkeypatch.setattr(limits(), name, value)


def with_part(workbook, name, edit):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for part in old.namelist():
            new.writestr(part, edit(old.read(part)) if name in part else old.read(part))
    return file.getvalue()


def with_stray(cell):
    return xlsx({"A": [["a", "b"]]}, lambda workbook: workbook.worksheets()[0].write(cell, 1))


BOMBS = {
    "gzip": lambda: gzip.compress(b"a,b\n" * 1000) * 1000,
    "xlsx of blanks": lambda: with_part(xlsx({"A": [["a"]]}), "sheet1", lambda xml: xml + b" " * MEGABYTE),
    "xlsx with a far cell": lambda: with_stray("BZ1048576"),
    "xlsx with the last cell": lambda: with_stray("XFD1048576"),
    "xlsx of one long text": lambda: xlsx({"A": [[LONG, LONG]] * 50}),
    "parquet of one number": lambda: parquet({"a": pa.repeat(1, MEGABYTE)}),
    "parquet of one long text": lambda: parquet(
        {"a": pa.DictionaryArray.from_arrays(pa.repeat(0, 100_000), [LONG])}, store_schema=False
    ),
    "matrix of lone nodes": lambda: (
        "%%MatrixMarket matrix coordinate pattern general\n2000000000 2000000000 1\n1 2"
    ),
    "json of rare keys": lambda: json.dumps([{str(row % 200): 1} for row in range(1000)]),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_file_that_unpacks_past_the_limit_is_refused(kind):
    data = BOMBS[kind]()
    refused = problem(read_graph, data)
    assert len(data) < MEGABYTE / 10
    assert (refused["status"], refused["limit"]) == (413, MEGABYTE)
    assert "NETLASSO_MAX_UNPACKED_BYTES" in refused["detail"]


def test_a_file_that_unpacks_to_the_limit_is_read():
    text = b"id,y\na,1\n".ljust(MEGABYTE)
    assert read(gzip.compress(text)).n_rows == 1
    assert problem(read, gzip.compress(text + b" "))["status"] == 413


@pytest.mark.parametrize("kind", GRAPH_WRITERS)
def test_too_many_columns_are_refused(kind):
    data = GRAPH_WRITERS[kind](
        ["source", "target", *(f"c{n}" for n in range(199))], [["a", "b", *range(199)]]
    )
    assert "NETLASSO_MAX_COLUMNS" in problem(read_graph, data)["detail"]


def test_nesting_is_limited():
    def nested(depth):
        return geojson([feature({"text": '\\"[[[[[[[[[\\', "list": json.loads("[" * depth + "]" * depth)})])

    assert read(nested(4)).n_rows == 1
    assert "NETLASSO_MAX_NESTING" in problem(read, nested(5))["detail"]
    assert "NETLASSO_MAX_NESTING" in problem(read_graph, "<graphml>" + "<graph><node>" * 10**5)["detail"]


ENTITIES = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_graphml_expands_no_entity(encoding):
    text = (
        f'<!DOCTYPE graphml [{ENTITIES}]><graphml><graph><edge source="&e9;" target="b"/></graph></graphml>'
    )
    assert "DOCTYPE" in problem(read_graph, text.encode(encoding))["detail"]


def test_a_workbook_expands_no_entity():
    def edit(xml):
        return xml.replace(b"<sst", f"<!DOCTYPE sst [{ENTITIES}]><sst".encode()).replace(b"here", b"&e9;")

    data = with_part(xlsx({"A": [["id", "y"], ["here", 1]]}), "sharedStrings", edit)
    assert problem(read, data)["status"] == 422
