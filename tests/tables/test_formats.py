"""What is particular to each format of table: the right cells, or a refusal that names the cause."""

import bz2
import gzip
import io
import json
import tarfile
import uuid
import zipfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from netlasso.design.design import read_ids
from netlasso.errors import Refusal
from tests.tables.files import feature, geojson, parquet, problem, read, read_graph, texts, xls, xlsx

TABLE = [["id", "y"], ["a", 1], ["b", 2.5]]
CSV = b"id,y\na,1\nb,2\n"


def days(table, column):
    return table.days(column, table.date_form(column)).tolist()


def test_parquet_columns_keep_their_values():
    moment, key = datetime(1970, 1, 2, 12, tzinfo=UTC), uuid.UUID(int=7)
    columns = {
        "int": [9007199254740993, None],
        "uint": pa.array([2**64 - 1, 0], pa.uint64()),
        "float": [1001.0, float("nan")],
        "single": pa.array([0.1, -2], pa.float32()),
        "decimal": [Decimal("12345678901234567890.25"), None],
        "flag": [True, False],
        "kind": pa.array([" x ", None]).dictionary_encode(),
        "key": pa.array([key.bytes, None], pa.uuid()),
        "wait": [timedelta(minutes=1.5), None],
        "none": [None, None],
        "day": [date(1970, 1, 2), date(1970, 1, 3)],
        "moment": pa.array([moment, moment], pa.timestamp("ns", "Asia/Tokyo")),
        "tags": [[1], []],
        "shape": [b"\xff", b"\0"],
    }
    table = read(parquet(columns))
    assert [row[:-2] for row in texts(table)] == [
        (
            *("9007199254740993", "18446744073709551615", "1001", "0.1", "12345678901234567890.25"),
            *("true", "x", str(key), "90", None),
        ),
        (None, "0", None, "-2", None, "false", None, None, None, None),
    ]
    assert (days(table, "day"), days(table, "moment")) == ([1, 2], [1.5, 1.5])
    assert table.reading.skipped_columns == ["tags", "shape"]


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 7, "compression": "zstd"},
        {"dictionary_pagesize_limit": 16, "write_batch_size": 4, "store_schema": False},
        {
            "use_dictionary": False,
            "column_encoding": {"a.id": "DELTA_BYTE_ARRAY"},
            "data_page_version": "2.0",
        },
    ],
)
def test_parquet_is_read_however_it_is_laid_out(options):
    ids = [f"n{number % 40}" for number in range(100)]
    assert read(parquet({"a.id": ids, "y": range(100)}, **options)).text("a.id").to_list() == ids


@pytest.mark.parametrize(
    "data",
    [
        parquet({"source": [2.0**53], "target": [1.0]}),
        parquet({"source": pa.array([123456789], pa.int32()).cast(pa.float32(), safe=False), "target": [1]}),
        xlsx({"Edges": [["source", "target"], [9007199254740993, 1]]}),
    ],
    ids=["double", "single", "xlsx"],
)
def test_an_id_that_its_file_has_rounded_is_refused(data):
    assert "lost its last digits" in problem(read_graph, data)["detail"]
    assert "lost its last digits" in problem(read_ids, read(data), "source")["detail"]


@pytest.mark.parametrize(("name", "stop", "ids"), [("id", 7, [3, 5]), ("id", 9, None), (None, 7, None)])
def test_an_index_that_pandas_only_describes_is_a_column(name, stop, ids):
    note = {"index_columns": [{"kind": "range", "name": name, "start": 3, "stop": stop, "step": 2}]}
    table = read(parquet(pa.table({"y": [1, 2]}, metadata={"pandas": json.dumps(note)})))
    assert table.cells.to_dict(as_series=False).get("id") == ids


def test_no_damaged_byte_of_a_parquet_footer_ends_the_process():
    data = parquet({"id": [1]}, store_schema=False, write_statistics=True, write_page_index=True)
    footer = int.from_bytes(data[-8:-4], "little")
    refusals = 0
    for place in range(len(data) - 8 - footer, len(data) - 8):
        try:
            read(data[:place] + b"\0" + data[place + 1 :])
        except Refusal:
            refusals += 1
    assert refusals > 10


@pytest.mark.parametrize(
    ("last", "n_rows"),
    [("Total,3.5,", 2), ("Grand total:,3.50,", 2), ("Total,9,", 3), ("Total,,", 3), ("c,3.5,", 3)],
)
def test_a_last_row_is_skipped_if_it_is_called_a_total_and_is_one(last, n_rows):
    table = read(f"id,y,town\na,1,Nice\nb,2.5,Nice\n{last}\n")
    assert (table.n_rows, table.reading.skipped_lines) == (n_rows, 3 - n_rows)


def test_a_weight_that_cannot_be_read_is_not_taken_for_1():
    data = parquet({"source": ["a"], "target": ["b"], "weight": [[2.0]]})
    assert problem(read_graph, data)["field"] == "weight"


@pytest.mark.parametrize(
    "data",
    [
        parquet({"x": [1.234], "y": ["1,234"]}),
        xlsx({"Data": [["x", "y"], [1.234, "1,234"]]}),
        b'[{"x": 1.234, "y": "1,234"}]',
    ],
    ids=["parquet", "xlsx", "json"],
)
def test_the_decimal_mark_is_about_text_alone(data):
    table = read(data, decimal=",")
    assert (table.numbers("x")[0], table.numbers("y")[0]) == (1.234, 1.234)


def test_a_sheet_is_read_as_it_is_seen():
    def edit(workbook):
        sheet = workbook.get_worksheet_by_name("Sales")
        sheet.merge_range("B3:F3", "Sales of 1970")
        sheet.merge_range("C6:C7", "Nice")
        sheet.write_formula("D7", "=1/0", value="#DIV/0!")
        sheet.write_formula("D9", "=1+1", value=2)

    rows = [
        *[[]] * 4,
        [None, "id", "town\nor city", "y", "sold", "day"],
        [None, "007", None, 1.234, True, date(1970, 1, 2)],
        [None, 7, None, None, False, datetime(1970, 1, 2, 12)],
        [],
        [None, 123456789012345, 'two\n"lines"', None, None, "1970-01-04"],
    ]
    table = read(xlsx({"Empty": [], "Sales": rows}, edit))

    assert table.columns == ["id", "town\nor city", "y", "sold", "day"]
    assert table.text("id").to_list() == ["007", "7", "123456789012345"]
    assert table.text("town\nor city").to_list() == ["Nice", "Nice", 'two\n"lines"']
    assert (table.summary("y").min, table.summary("y").max, table.type_of("sold")) == (1.234, 2, "boolean")
    assert days(table, "day") == [1, 1.5, 3]
    assert (table.lines.to_list(), table.reading.sheet) == ([6, 7, 9], "Sales")
    assert problem(table.numbers, "y")["detail"].startswith("Row 7, column 'y': '#DIV/0!'")


def test_a_number_typed_as_text_in_a_sheet_is_not_guessed():
    assert "decimal=" in problem(read(xlsx({"A": [["id", "y"], ["a", "1,234"]]})).numbers, "y")["detail"]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [("$1,250,000", 2950), ("1,250.50", 2950), ("1.250.000 €", 2.95), ("10.200.300", None)],
)
def test_grouped_text_in_a_sheet_shows_its_decimal_mark(shown, expected):
    table = read(xlsx({"A": [["id", "price", "area", "x"], ["a", shown, "2,950 sqft", 1.234]]}))
    assert (table.summary("area").max, table.summary("x").max) == (expected, 1.234)


@pytest.mark.parametrize("write", [xlsx, xls])
def test_one_of_several_sheets_must_be_named(write):
    data = write({"Rents": TABLE, "Prices": TABLE, "Spare": []})
    assert "'Rents', 'Prices'. Choose one with `sheet=`" in problem(read, data)["detail"]
    assert problem(read, data, sheet="Price")["sheets"] == ["Rents", "Prices", "Spare"]
    assert "is empty" in problem(read, data, sheet="Spare")["detail"]
    assert read(data, sheet="Prices").numbers("y").tolist() == [1, 2.5]


def test_a_hidden_sheet_is_read_only_by_name():
    data = xlsx({"Shown": TABLE, "Lookup": TABLE[:2]}, lambda book: book.worksheets()[1].hide())
    assert (read(data).n_rows, read(data, sheet="Lookup").n_rows) == (2, 1)


def test_json_lines_keep_their_lines():
    table = read('\n{"id": 9007199254740993}\n\n{"y": "x", "id": "b"}\n')
    assert (texts(table), table.lines.to_list()) == ([("9007199254740993", None), ("b", "x")], [2, 4])
    assert read('{"id": 1, "y": 2}').cells.rows() == [(1, 2)]


@pytest.mark.parametrize("last", ['{"id": 3', "[3]", '{"id": {"a": 3}}', "{}"])
def test_a_broken_line_of_json_is_named(last):
    assert problem(read, f'{{"id": 1}}\n\n{{"id": 2}}\n{last}')["line"] == 4


def test_geojson_gives_properties_ids_and_places():
    features = [
        feature({"y": 1, "tags": ["a"]}, [-122.25, 47.5, 30], id=9007199254740993),
        feature(None, None, id="b"),
    ]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}
    for data in (geojson(features, crs=crs), "\n".join(map(json.dumps, features))):
        table = read(data)
        assert table.columns == ["y", "id", "longitude", "latitude"]
        assert texts(table) == [("1", "9007199254740993", "-122.25", "47.5"), (None, "b", None, None)]
        assert (table.reading.format, table.reading.skipped_columns) == ("geojson", ["tags"])


def test_a_property_is_never_overwritten():
    table = read(geojson([feature({"id": "a", "latitude": 5}, [1, 2], id=0)]))
    expected = {"id": "a", "latitude": 5, "feature.id": 0, "longitude": 1, "geometry.latitude": 2}
    assert table.cells.to_dicts() == [expected]


def test_every_member_of_a_gzip_file_is_read():
    table = read(gzip.compress(CSV) + gzip.compress(b"c,3\n") + b"\0" * 9)
    assert (table.n_rows, table.reading.compression) == (3, "gzip")


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


REFUSALS = {
    "zip archive of 'a.csv'": zipped({"a.csv": CSV}),
    "tar archive": gzip.compress(tarfile.TarInfo("a.csv").tobuf() + CSV),
    "other than one gzip": bz2.compress(CSV),
    "damaged at line 4": gzip.compress(CSV)[:-8] + b"\0" * 8,
    "Parquet file is cut off": parquet({"id": [1]})[:-9],
    "no rows": parquet({"id": pa.array([], pa.int8())}),
    "more than once": parquet({"id": [1], " id": [2]}),
    "NUL": parquet({"id": ["a\0"]}),
    "workbook is cut off": xlsx({"A": TABLE})[:-99],
    "cut off or damaged": xls({"A": TABLE})[:999],
    "Every visible sheet is empty": xlsx({"A": []}),
    "Sheet 'A': Line 1 looks like data": xlsx({"A": TABLE[1:]}),
    "'y' twice": b'[{"y": 1, "y": 2}]',
    "the one key 'rows'": b'{"id": {"0": "a"}, "y": {"0": 1}}',
    "'LineString'": geojson([feature({}, geometry={"type": "LineString", "coordinates": []})]),
    "EPSG:3857": geojson([feature({})], crs={"properties": {"name": "EPSG:3857"}}),
    "[longitude, latitude]": geojson([feature({}, [1])]),
    "Row 2, column 'y' is a list": geojson([feature({"y": 1}), feature({"y": [1]})]),
    "HTML": b"<!DOCTYPE html><p>Not found",
    "only GraphML": b'<?xml version="1.0"?><rows/>',
    "/v1/graphs": b"<graphml/>",
    "Pajek": b"*Vertices 2\n*Edges 1\n1 2\n",
    "GML": b"graph [\n  directed 0\n",
    "Graphviz": b"digraph G {\n  a -> b\n}",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(cause):
    refused = problem(read, REFUSALS[cause])
    assert refused["status"] == 422
    assert cause in refused["detail"]


@pytest.mark.parametrize("name", ["PAR1", "PK", "BZh9", "graph", "<id>", "[id]", "%share", "*vertices"])
def test_a_first_column_is_not_taken_for_a_signature(name):
    assert read(f"{name},y\na,1\n").columns == [name, "y"]


def test_the_upload_says_whether_the_day_comes_first():
    text = "id,day\na,02/01/1970\nb,1970-01-05\nc,03/01/1970\n"
    assert "date_order=day_first" in problem(read(text).date_form, "day")["detail"]
    assert days(read(text, date_order="day_first"), "day") == [1, 4, 2]
    assert days(read(text, date_order="month_first"), "day") == [31, 4, 59]
    np.testing.assert_array_equal(read(text, date_order="day_first").days("day", "%m/%d/%Y"), [1, 4, 2])
    assert problem(days, read(f"{text}d,13/01/1970", date_order="month_first"), "day")["line"] == 5
